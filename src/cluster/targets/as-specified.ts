// Whether a configuration that we registered is still as the chart specifies it.
import { createHash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { isRecord, mark } from '../../kube/objects.ts';
import type { LabelSelector } from '../../lib/selectors.ts';
import type { Registration } from '../../plan/model/observed.ts';
import { isPerson, ownersOf } from '../managed-fields.ts';
import type { AdmissionScope, TargetObject } from './kinds.ts';

/** Tells what others have added from what an earlier specification had. */
export const DIGEST_ANNOTATION = mark('registered-as');

export const digestOf = ({ webhooks }: Registration): string =>
  createHash('sha256').update(JSON.stringify(webhooks)).digest('hex').slice(0, 32);

/** The values that the API server fills in, by field name. */
const DEFAULTS: Record<string, unknown> = {
  failurePolicy: 'Fail',
  matchPolicy: 'Equivalent',
  reinvocationPolicy: 'Never',
  timeoutSeconds: 10,
  scope: '*',
  port: 443,
};

/** Drops defaults, empty fields and caBundle, which leaves what two equal specifications share. */
function essence(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(essence);
  if (!isRecord(value)) return value;
  const isEmpty = (field: unknown): boolean =>
    field === null || (typeof field === 'object' && Object.keys(field).length === 0);
  const fields = Object.entries(value).map(
    ([key, field]) => [key, key === 'matchLabels' ? field : essence(field)] as const,
  );
  return Object.fromEntries(
    fields.filter(([key, field]) => key !== 'caBundle' && DEFAULTS[key] !== field && !isEmpty(field)),
  );
}

type Expression = NonNullable<LabelSelector['matchExpressions']>[number];

/** Every namespace has the name label, so demanding its absence would switch the webhook off. */
const isExemption = ({ key, operator }: Expression): boolean =>
  operator === 'NotIn' || (operator === 'DoesNotExist' && key !== 'kubernetes.io/metadata.name');

const covers = (live: Expression, wanted: Expression): boolean =>
  isDeepStrictEqual(essence(live), essence(wanted)) ||
  (live.key === wanted.key &&
    [live, wanted].every(({ operator }) => operator === 'NotIn') &&
    (wanted.values ?? []).every((value) => live.values?.includes(value)));

/** The wanted selector, if the live one differs from it only by more exemptions. */
function withoutExemptions(
  live: LabelSelector | undefined,
  wanted: LabelSelector | undefined,
): LabelSelector | undefined {
  const [present, specified] = [live?.matchExpressions ?? [], wanted?.matchExpressions ?? []];
  const onlyAdds =
    specified.every((each) => present.some((other) => covers(other, each))) &&
    present.every((each) => isExemption(each) || specified.some((other) => covers(each, other)));
  return onlyAdds ? { ...live, matchExpressions: specified } : live;
}

/** Managed clusters exempt their own namespaces, objects and users from every webhook, and insist on it. */
function withoutAdditions({ webhooks = [], metadata }: TargetObject, registration: Registration): AdmissionScope[] {
  const conditionsAreEdited = ownersOf(metadata, 'matchConditions').some(isPerson);
  return webhooks.map((live, index) => {
    const wanted: AdmissionScope = registration.webhooks[index] ?? {};
    const isWanted = (condition: unknown): boolean =>
      wanted.matchConditions?.some((each) => isDeepStrictEqual(each, condition)) ?? false;
    return {
      ...live,
      namespaceSelector: withoutExemptions(live.namespaceSelector, wanted.namespaceSelector) ?? {},
      objectSelector: withoutExemptions(live.objectSelector, wanted.objectSelector) ?? {},
      matchConditions: live.matchConditions?.filter((each) => conditionsAreEdited || isWanted(each)) ?? [],
    };
  });
}

export function matchesRegistration(object: TargetObject, wanted: Registration): boolean {
  const { metadata } = object;
  const hasAll = (part: 'labels' | 'annotations'): boolean =>
    Object.entries(wanted.metadata[part] ?? {}).every(([key, value]) => metadata[part]?.[key] === value);
  const isCurrent = metadata.annotations?.[DIGEST_ANNOTATION] === digestOf(wanted);
  const webhooks = isCurrent ? withoutAdditions(object, wanted) : (object.webhooks ?? []);
  return hasAll('labels') && hasAll('annotations') && isDeepStrictEqual(essence(webhooks), essence(wanted.webhooks));
}
