// Whether a webhook can keep its own pods from coming back.
import { METADATA_ONLY, type Client } from '../../kube/client.ts';
import { ApiError } from '../../kube/errors.ts';
import { namespaced, type KubeObject } from '../../kube/objects.ts';
import type { Labels } from '../../lib/selectors.ts';
import type { TargetEntry } from '../../plan/model/entry.ts';
import type { Finding } from '../../plan/model/finding.ts';
import type { Service } from '../pods/endpoints.ts';
import { mayBlockPods, namespaceLabels } from '../targets/self-blocking.ts';
import { asResult } from './called-services.ts';

/** The labels of the object at this path. Undefined when they cannot be read. */
export type LabelReader = (path: string) => Promise<Labels | undefined>;

/** It reads each object once. */
export function labelReader(client: Client): LabelReader {
  const read = new Map<string, Promise<KubeObject | ApiError | undefined>>();
  return async (path) => {
    const reading = read.get(path) ?? client.get<KubeObject>(path, METADATA_ONLY).catch(asResult);
    read.set(path, reading);
    const object = await reading;
    return object instanceof ApiError ? undefined : object?.metadata.labels;
  };
}

/** Labels that cannot be read are taken to be those that are sure: the namespace's name, and the Service's selector. */
export async function selfBlocking(
  { scope, service: ref }: TargetEntry,
  { spec: { selector } }: Service,
  pod: string | undefined,
  labelsAt: LabelReader,
): Promise<Finding | undefined> {
  if (!scope || !ref || !selector) return undefined;
  const { namespace } = ref;
  // Most webhooks leave pods alone, and then nothing needs to be read.
  if (!mayBlockPods({ ...scope, namespaceSelector: {}, objectSelector: {} }, {}, {})) return undefined;
  const ofNamespace = namespaceLabels(namespace, await labelsAt(`/api/v1/namespaces/${namespace}`));
  const ofPod = pod === undefined ? undefined : await labelsAt(namespaced(namespace, 'pods', pod));
  if (!mayBlockPods(scope, ofPod ?? selector, ofNamespace)) return undefined;
  const unless = scope.matchConditions?.length ? ', unless its matchConditions exempt them' : '';
  return {
    level: 'warning',
    reason: 'SelfBlocking',
    message: `it fails closed on its own pods${unless}, so once all are gone, none can be created`,
    fix: `Exempt namespace ${namespace} with a namespaceSelector, or those pods with an objectSelector.`,
  };
}
