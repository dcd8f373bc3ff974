// A webhook that fails closed on pods would keep out the very pod that makes it work. Charts exempt their own pods
// by namespace, which covers ours, or by a label, which ours then need too.
import type { AdmissionScope } from '../cluster/targets/kinds.ts';
import { mayBlockJobs, mayBlockPods, namespaceLabels } from '../cluster/targets/self-blocking.ts';
import { selects, type Labels, type LabelSelector } from '../lib/selectors.ts';
import { asList, asText, dig, isEmpty } from '../lib/yaml/value.ts';
import type { InjectedCall } from './cert-manager/calls.ts';
import type { Input } from './input.ts';
import { describe } from './manifests.ts';
import type { Report } from './report.ts';
import { asLabels, asScope, asSelector } from './selectors.ts';

/** The chart sets these itself. */
const FIXED_LABELS = {
  'app.kubernetes.io/name': 'webhook-certs',
  'app.kubernetes.io/instance': '',
  'app.kubernetes.io/component': '',
};

/** Each label that would take an object out of the selector. */
function labelsOutside({ matchExpressions = [] }: LabelSelector = {}): [string, string][] {
  return matchExpressions.flatMap(({ key, operator, values = [] }): [string, string][] => {
    if (Object.hasOwn(FIXED_LABELS, key)) return [];
    if (operator === 'DoesNotExist') return [[key, 'true']];
    return operator === 'NotIn' ? values.map((value) => [key, value]) : [];
  });
}

/** Whether a Service, a workload or a disruption budget of the input would take such a pod for its own. */
function isClaimed(labels: Labels, { manifests }: Input): boolean {
  return manifests.some(({ kind, content }) => {
    const selector = dig(content, 'spec', 'selector');
    if (kind === 'Service') return !isEmpty(selector) && selects({ matchLabels: asLabels(selector) }, labels);
    return !isEmpty(dig(selector, 'matchLabels')) && selects(asSelector(selector), labels);
  });
}

/** The pod of `watch` needs a ReplicaSet, which has the pod's labels. So a rule on that acts as one on the pod. */
function withReplicaSetsAsPods(scope: AdmissionScope): AdmissionScope {
  const { rules = [] } = scope;
  const onReplicaSets = rules.filter(
    ({ apiGroups = [], resources = [] }) =>
      apiGroups.some((group) => ['*', 'apps'].includes(group)) &&
      resources.some((resource) => ['*', '*/*', 'replicasets', 'replicasets/*'].includes(resource)),
  );
  const asOnPods = onReplicaSets.map((rule) => ({ ...rule, apiGroups: [''], resources: ['pods'] }));
  return { ...scope, rules: [...rules, ...asOnPods] };
}

export function exemptingLabels(calls: InjectedCall[], namespace: string, input: Input, report: Report): Labels {
  const rendered = asLabels(dig(input.find('Namespace', '', namespace)?.content, 'metadata', 'labels'));
  const ofNamespace = namespaceLabels(namespace, rendered);
  const added: Labels = {};
  const ofPods = (): Labels => ({ ...added, ...FIXED_LABELS });
  for (const { target, path } of calls) {
    const webhook = asList(target.content.webhooks)[Number(path[1])];
    const given = asScope(webhook);
    const scope = withReplicaSetsAsPods(given);
    if (mayBlockPods(scope, ofPods(), ofNamespace)) {
      const label = labelsOutside(scope.objectSelector).find(
        ([key, value]) => !(key in added) && !isClaimed({ ...ofPods(), [key]: value }, input),
      );
      if (label) added[label[0]] = label[1];
    }
    if (!mayBlockJobs(scope, namespace, { namespace: ofNamespace, jobs: FIXED_LABELS, pods: ofPods() })) continue;
    const blocksPods = (each: AdmissionScope): boolean => mayBlockPods(each, ofPods(), ofNamespace);
    const blocked = blocksPods(given) ? 'pods' : blocksPods(scope) ? 'ReplicaSets' : 'Jobs or Secrets';
    report.warn(
      'SelfBlocking',
      `Webhook ${asText(dig(webhook, 'name'))} of ${describe(target)} fails closed on ${blocked} in ${namespace}, so ` +
        'it could block the run that sets its caBundle. Exempt that namespace in its namespaceSelector.',
    );
  }
  return added;
}
