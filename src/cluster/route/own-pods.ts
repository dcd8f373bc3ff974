// Whether a webhook can keep its own pods from coming back.
import type { TargetEntry } from '../../plan/model/entry.ts';
import type { Finding } from '../../plan/model/finding.ts';
import type { Service } from '../pods/endpoints.ts';
import type { FactsReader } from '../pods/facts.ts';
import { mayBlockPods, namespaceLabels } from '../targets/self-blocking.ts';

/** Labels that are not read are taken to be those that are sure: the namespace's name, and the Service's selector. */
export async function selfBlocking(
  { scope, service: ref }: TargetEntry,
  { spec: { selector } }: Service,
  pod: string | undefined,
  facts?: FactsReader,
): Promise<Finding | undefined> {
  if (!scope || !ref || !selector) return undefined;
  const { namespace } = ref;
  // Most webhooks leave pods alone, and then nothing needs to be read.
  if (!mayBlockPods({ ...scope, namespaceSelector: {}, objectSelector: {} }, {}, {})) return undefined;
  const ofNamespace = facts ? await facts.ofNamespace(namespace) : namespaceLabels(namespace);
  const ofPod = facts && pod !== undefined ? await facts.ofPod(namespace, pod) : undefined;
  if (!mayBlockPods(scope, ofPod?.labels ?? selector, ofNamespace)) return undefined;
  const unless = scope.matchConditions?.length ? ', unless its matchConditions exempt them' : '';
  return {
    level: 'warning',
    reason: 'SelfBlocking',
    message: `it fails closed on its own pods${unless}, so once all are gone, none can be created`,
    fix: `Exempt namespace ${namespace} with a namespaceSelector, or those pods with an objectSelector.`,
  };
}
