// All that is known of one route when advice is given. Nothing in this folder does I/O.
import type { Service } from '../../../cluster/pods/endpoints.ts';
import type { Labels } from '../../../lib/selectors.ts';
import type { ServiceRef } from '../../../plan/model/entry.ts';
import type { Finding } from '../../../plan/model/finding.ts';
import type { PodFacts, Route, Server } from '../../../plan/model/route.ts';
import type { CertificateState } from '../cert-manager.ts';
import type { ManagedEntry } from '../keepers.ts';
import type { SystemReach } from '../system-writes.ts';
import type { KnownWorkload } from '../workloads.ts';
import type { Tools } from './tools.ts';

export interface Advice {
  /** Whole sentences. They quote what a person must weigh first, with its cost. */
  fix: string;
  /** Shell commands that mend it, to run in order until one fails. Empty if a person must decide. */
  commands: string[];
}

/** Changes that were tried, and lead to the webhook's pods. */
export interface Leads {
  /** For the entry to call. */
  service?: ServiceRef;
  /** That Service's name is not like the one that the entry calls, so it may be another webhook's. */
  isUnlike?: boolean;
  targetPort?: number;
  selector?: Labels;
  /** Services with a name like the missing one's, whether they work or not. */
  similar?: ServiceRef[];
}

/** Each is left out if it could not be read. */
export interface Clues {
  service?: Service;
  pods: PodFacts[];
  /** These are of the Service's namespace. */
  workloads: KnownWorkload[];
  namespaceLabels: Labels;
  certificates: CertificateState[];
  /** The Certificate that the target's annotation names. */
  injected?: CertificateState;
  leads: Leads;
}

export interface Examined extends Route<ManagedEntry> {
  systemReach: SystemReach;
}

export interface Case extends Clues {
  route: Examined;
  /** The audited routes to the same host, this one included. */
  peers: Examined[];
  tools: Tools;
  now: number;
}

export type Advisor = (finding: Finding, about: Case) => Advice;

type Sentence = string | false | undefined;

export function advice(sentences: Sentence | Sentence[], commands: string[] = []): Advice {
  return { fix: [sentences].flat().filter(Boolean).join(' '), commands };
}

/** The servers that have this finding. If it is the entry's own, all. */
export function blamedFor({ reason }: Finding, { route: { servers } }: Case): Server[] {
  const having = servers.filter(({ finding }) => finding?.reason === reason);
  return having.length > 0 ? having : servers;
}

export const factsOf = (servers: Server[], { pods }: Case): PodFacts[] =>
  pods.filter((pod) => servers.some(({ name }) => name === pod.name));

export function helmReleaseOf({ helmRelease }: ManagedEntry): string | undefined {
  return helmRelease && `Helm release ${helmRelease.name} in ${helmRelease.namespace}`;
}

export function alsoInManifest({ route }: Case): string {
  const release = helmReleaseOf(route.entry);
  if (!release) return 'Change it in its manifest too, or the next upgrade may undo that.';
  return `If the fault is in ${release}, change it there too. Helm 4 may need --force-conflicts once after this edit.`;
}
