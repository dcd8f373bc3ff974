// Advice on the way from an entry to its pods: the Service, its port and its selector.
import { serviceName } from '../../../cluster/pods/services.ts';
import { someOf, unique } from '../../../lib/lists.ts';
import { selects, type Labels } from '../../../lib/selectors.ts';
import { selectorText, strangersAmong } from '../../../plan/judge/strangers.ts';
import type { ServiceRef } from '../../../plan/model/entry.ts';
import { workloadName } from '../../../plan/pods/refusals.ts';
import type { ManagedEntry } from '../keepers.ts';
import { advice, alsoInManifest, helmReleaseOf, type Advice, type Advisor, type Case } from './case.ts';
import { unblocking, UNBLOCKS } from './exemption.ts';
import { awaitRollout, kubectlIn, rolloutRestart } from './restart.ts';
import { json, objectOf, patchEntry, type PatchOperation } from './tools.ts';

function patchService(about: Case, operations: PatchOperation[]): string {
  const name = about.route.entry.service?.name ?? '';
  return kubectlIn(about, 'patch', `service/${name}`, '--type=json', '-p', json(operations));
}

const setSelector = (about: Case, value: Labels): string =>
  patchService(about, [{ op: 'add', path: '/spec/selector', value }]);

/** Those that the target itself names. */
const namespacesOf = ({ service, helmRelease, injection }: ManagedEntry): (string | undefined)[] => [
  service?.namespace,
  helmRelease?.namespace,
  injection?.source.split('/')[0],
];

function callInstead({ route: { entry }, tools }: Case, service: ServiceRef): string {
  const operations = Object.entries<unknown>({ ...service }).map(([key, value]): PatchOperation => ({
    op: 'add',
    path: `${entry.pointer}/service/${key}`,
    value,
  }));
  return patchEntry(tools, entry, operations);
}

/** Undefined unless another Service or port was seen to work. */
export function redirect(about: Case): Advice | undefined {
  const { route, leads } = about;
  const { entry } = route;
  if (!leads.service) return undefined;
  const field = entry.target.kind === 'crd' ? "the CRD's spec.conversion" : 'the entry';
  const found = `Its pods answer at Service ${serviceName(leads.service)}, port ${leads.service.port}: have ${field} call that.`;
  if (entry.controller)
    return advice([found, `Set that in the settings of ${entry.controller.name}, which may undo an edit.`]);
  const command = callInstead(about, leads.service);
  if (namespacesOf(entry).includes(leads.service.namespace)) return advice([found, alsoInManifest(about)], [command]);
  // Where many share a CA, anyone can have a trusted certificate for a Service of a similar name.
  const cost = 'Whoever runs that namespace then gets these requests, so first check that it is the same application';
  return advice([found, `${cost}: "${command}".`, alsoInManifest(about)]);
}

function retarget(about: Case): Advice | undefined {
  const { route, service, leads } = about;
  const { port } = route.entry;
  const index = service?.spec.ports?.findIndex((each) => each.port === port && (each.protocol ?? 'TCP') === 'TCP');
  if (leads.targetPort === undefined || index === undefined) return undefined;
  const command = patchService(about, [
    { op: 'test', path: `/spec/ports/${index}/port`, value: port },
    { op: 'add', path: `/spec/ports/${index}/targetPort`, value: leads.targetPort },
  ]);
  const found = `The pods serve this webhook on port ${leads.targetPort}: make that the Service's targetPort.`;
  return advice([found, alsoInManifest(about)], [command]);
}

/** What ends the calls for good, and what that costs. */
function removal({ route: { entry }, tools }: Case): string {
  const { target, storedVersions = [] } = entry;
  const gone = 'If its server is gone for good,';
  if (target.kind === 'crd') {
    const command = tools.kubectl(
      'patch',
      objectOf(target),
      '--type=merge',
      '-p',
      json({ spec: { conversion: { strategy: 'None', webhook: null } } }),
    );
    const stored = storedVersions.length > 0 ? ` (${storedVersions.join(', ')})` : '';
    const cost = `Objects stored in another version${stored} than is asked for then come back unconverted, and a write can lose their fields, so back them up first.`;
    return `${gone} switch spec.conversion off: "${command}". ${cost}`;
  }
  const cost = entry.scope ? 'None of its webhooks checks a request after that.' : 'Its API is then no longer served.';
  return `${gone} delete what it left: "${tools.kubectl('delete', objectOf(target))}". ${cost}`;
}

export const adviseOnPort: Advisor = ({ fix }, about) => {
  // An upgrade may have dropped the webhook from a server that still runs.
  const isAllClosed =
    about.route.servers.length > 0 && about.route.servers.every(({ answer }) => answer?.fault === 'closed');
  return redirect(about) ?? retarget(about) ?? advice([fix, isAllClosed && removal(about)]);
};

export const adviseOnMissingService: Advisor = (_, about) => {
  const { route, leads } = about;
  const { entry } = route;
  const where = entry.target.kind === 'crd' ? 'spec.conversion.webhook.clientConfig' : 'the entry';
  const release = helmReleaseOf(entry) ?? entry.controller?.name;
  const similar = (leads.similar ?? []).map(serviceName);
  return (
    (leads.isUnlike ? undefined : redirect(about)) ??
    advice([
      `Restore the Service${release ? `, which ${release} should have` : ''}, or correct its name in ${where}.`,
      similar.length > 0 && `These have a similar name: ${someOf(similar)}.`,
      leads.service &&
        `The caBundle trusts the pods of Service ${serviceName(leads.service)}. If they are this webhook's, call that: "${callInstead(about, leads.service)}".`,
      removal(about),
    ])
  );
};

export const adviseOnSelector: Advisor = ({ fix }, about) => {
  const { route, service } = about;
  const { apartBy } =
    strangersAmong(
      route.servers.flatMap(({ pod }) => pod ?? []),
      route.entry,
    ) ?? {};
  const { selector, ports = [] } = service?.spec ?? {};
  if (!apartBy || !selector) return advice(fix);
  if (ports.length > 1) return advice([fix, "First check that those pods serve none of the Service's other ports."]);
  return advice([fix, alsoInManifest(about)], [setSelector(about, { ...selector, ...apartBy })]);
};

/** For a Service whose workload has no pod that runs. */
function startPods(about: Case, selector: Labels): Advice | undefined {
  const [workload, ...others] = about.workloads.filter(({ podLabels }) =>
    selects({ matchLabels: selector }, podLabels),
  );
  if (!workload || others.length > 0) return undefined;
  const name = workloadName(workload);
  const first = unblocking(about, workload.podLabels);
  if (workload.isScaledToZero) {
    const scale = kubectlIn(about, 'scale', name, '--replicas=1');
    return advice(
      [`${name} is scaled to zero: start it.`, first.length > 0 && UNBLOCKS],
      [...first, scale, awaitRollout(about, name)],
    );
  }
  const failure = workload.failure ?? about.pods[0]?.trouble;
  const isDeadlock =
    first.length > 0 &&
    (failure ? about.peers.some(({ entry }) => failure.includes(`"${entry.name}"`)) : about.pods.length === 0);
  if (!isDeadlock) return workload.failure ? advice(`${name} cannot create its pods: ${workload.failure}`) : undefined;
  // The restart ends the wait of a controller that has failed many times.
  const words = `The webhook is down, and so refuses the pods of ${name} that would bring it back. Exempt their namespace, where it then checks nothing.`;
  return advice([words, alsoInManifest(about)], [...first, ...rolloutRestart(about, name)]);
}

export const adviseOnNoPod: Advisor = ({ fix }, about) => {
  const { service, pods, leads } = about;
  const selector = service?.spec.selector;
  if (leads.selector) {
    const found = `The selector matches no pod, and those that serve this webhook have ${selectorText(leads.selector)}: select that.`;
    return advice([found, alsoInManifest(about)], [setSelector(about, leads.selector)]);
  }
  const started = selector && !pods.some(({ isReady }) => isReady) ? startPods(about, selector) : undefined;
  const troubles = unique(pods.flatMap(({ trouble }) => trouble ?? []));
  return retarget(about) ?? started ?? advice([troubles[0] && `A pod waits: ${troubles[0].replace(/\.?$/, '.')}`, fix]);
};

export const adviseOnRouting: Advisor = ({ fix, level }, about) => {
  if (level !== 'warning' || about.service?.spec.internalTrafficPolicy !== 'Local') return advice(fix);
  return advice(
    [fix, alsoInManifest(about)],
    [patchService(about, [{ op: 'add', path: '/spec/internalTrafficPolicy', value: 'Cluster' }])],
  );
};
