// What is at stake when the calls of an entry fail. No I/O.
import type { AdmissionScope } from '../../cluster/targets/kinds.ts';
import { someOf, unique } from '../../lib/lists.ts';
import type { TargetEntry } from '../../plan/model/entry.ts';
import type { Finding, Reason } from '../../plan/model/finding.ts';

const USUAL_TIMEOUT = 10;

function requestsOf({
  rules = [],
  namespaceSelector = {},
  objectSelector = {},
  matchConditions = [],
}: AdmissionScope): string {
  const resources = rules.flatMap(({ apiGroups = [], resources = [] }) =>
    apiGroups.flatMap((group) =>
      resources.map((resource) => {
        const name = resource.startsWith('*') ? 'all resources' : resource;
        return ['', '*'].includes(group) ? name : `${name} (${group})`;
      }),
    ),
  );
  const operations = unique(rules.flatMap((rule) => rule.operations ?? []));
  const isNarrowed = [namespaceSelector, objectSelector, matchConditions].some((each) => Object.keys(each).length > 0);
  const verbs = operations.includes('*') ? 'any change' : operations.join(', ');
  return `${verbs} of ${someOf(unique(resources))}${isNarrowed ? ' that it selects' : ''}`;
}

function atStake({ target, scope }: TargetEntry, stalls: boolean): string {
  if (target.kind === 'crd') return `blocks requests for ${target.name} that need another version`;
  if (!scope) {
    const [version = '', ...group] = target.name.split('.');
    return `blocks the API ${group.join('.')}/${version}, and can hold up discovery and the deletion of namespaces`;
  }
  if (!scope.rules?.length) return 'blocks nothing until it is given rules';
  const requests = requestsOf(scope);
  if (scope.failurePolicy !== 'Ignore') return `blocks ${requests}`;
  if (!stalls) return `skips the webhook without a word on ${requests}`;
  return `stalls ${requests} for up to ${scope.timeoutSeconds ?? USUAL_TIMEOUT}s, and then skips the webhook`;
}

const SOME_PODS: Reason[] = ['StalePod', 'SelectorTooWide'];
const LEASES = 'That includes Lease updates, so controllers can lose their lead and nodes become NotReady.';

/** `seesLeases`: the entry is asked about the Leases of the control plane or the nodes. */
export function impactOf(entry: TargetEntry, { level, reason, stalls = false }: Finding, seesLeases: boolean): string {
  if (entry.isIdle && level !== 'error') return 'Nothing calls it until the CRD uses a second version.';
  if (entry.isIdle) return `That blocks all requests for ${entry.target.name}.`;
  const subject = level !== 'error' ? 'A failure' : SOME_PODS.includes(reason) ? 'Each call that goes there' : 'That';
  const hurtsLeases = seesLeases && (stalls || entry.scope?.failurePolicy !== 'Ignore');
  return `${subject} ${atStake(entry, stalls)}.${hurtsLeases ? ` ${LEASES}` : ''}`;
}
