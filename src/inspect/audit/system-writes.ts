// Whether a webhook that fails would take the cluster's own parts with it.
import type { FactsReader } from '../../cluster/pods/facts.ts';
import type { AdmissionScope } from '../../cluster/targets/kinds.ts';
import { mayBlockPods, maySeeLeases } from '../../cluster/targets/self-blocking.ts';
import { callsApiServer, isOnControlPlane } from '../../plan/model/entry.ts';
import type { Finding } from '../../plan/model/finding.ts';
import type { ManagedEntry } from './keepers.ts';

export interface SystemReach {
  /** The namespaces in which it is asked about Leases. */
  leasesIn: string[];
  /** It fails closed on the pods of kube-system. */
  blocksPods: boolean;
}

const KUBE_SYSTEM = 'kube-system';
const LEASE_NAMESPACES = [KUBE_SYSTEM, 'kube-node-lease'];
/** The control plane's leaders give an update of their Lease this many seconds. */
const LEASE_TIMEOUT = 5;
const NONE: SystemReach = { leasesIn: [], blocksPods: false };

export async function systemReachOf(entry: ManagedEntry, facts: FactsReader): Promise<SystemReach> {
  const { scope } = entry;
  // What runs beside the API server needs no node and no pod.
  if (!scope || isOnControlPlane(entry) || callsApiServer(entry)) return NONE;
  const anywhere: AdmissionScope = { ...scope, namespaceSelector: {} };
  if (!maySeeLeases(anywhere, {}) && !mayBlockPods(anywhere, {}, {})) return NONE;
  const labels = await Promise.all(LEASE_NAMESPACES.map(facts.ofNamespace));
  return {
    leasesIn: LEASE_NAMESPACES.filter((_, index) => maySeeLeases(scope, labels[index] ?? {})),
    blocksPods: mayBlockPods(scope, {}, labels[0] ?? {}),
  };
}

export const namespacesReached = ({ leasesIn, blocksPods }: SystemReach): string[] =>
  LEASE_NAMESPACES.filter((name) => leasesIn.includes(name) || (blocksPods && name === KUBE_SYSTEM));

export function judgeSystemReach({ scope = {}, controller }: ManagedEntry, reach: SystemReach): Finding | undefined {
  const { leasesIn, blocksPods } = reach;
  const { failurePolicy, timeoutSeconds = Infinity, matchConditions = [] } = scope;
  const failsOpen = failurePolicy === 'Ignore';
  // Gatekeeper sees everything by design, and gives up in time for that reason.
  if (namespacesReached(reach).length === 0 || (controller && failsOpen && timeoutSeconds < LEASE_TIMEOUT))
    return undefined;
  const what = [
    leasesIn.length > 0 && `the Leases in ${leasesIn.join(' and ')}`,
    blocksPods && `the pods of ${KUBE_SYSTEM}`,
  ].filter(Boolean);
  const unless = matchConditions.length > 0 ? ', unless its matchConditions exempt them' : '';
  const outcome = failsOpen
    ? 'stalls the cluster if it goes silent, although it fails open'
    : 'can keep the cluster from recovering';
  return {
    level: unless ? 'info' : 'warning',
    reason: 'ReachesSystem',
    message: `its rules reach ${what.join(', and ')}${unless}, so it ${outcome}`,
    stalls: true,
  };
}
