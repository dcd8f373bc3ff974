// The API server's route from an entry to its servers. A `Trace` is what was seen on it, and a `Route` is that, judged.
//
//   entry ─► Service ─► its port ─► ready endpoints ─► each pod ─► handshake ─► chain against this entry's caBundle
import type { Labels } from '../../lib/selectors.ts';
import type { Chain } from '../../pki/certificate.ts';
import type { TargetEntry } from './entry.ts';
import type { Finding } from './finding.ts';

/** Why no caller gets a certificate from a server, as opposed to why we cannot reach it. */
export type Fault = 'closed' | 'localhostOnly' | 'notTls' | 'noHandshake';

/** What a server showed, or why it showed nothing. */
export interface Answer {
  chain?: Chain;
  error?: string;
  fault?: Fault;
  /** A right that we lack would have shown more. `error` names it. */
  isForbidden?: boolean;
  /** How long the server took over the handshake. */
  waited?: number;
  /** It took the connection, and said nothing for as long as we waited. */
  isSilent?: boolean;
  /** It ends a handshake that offers only HTTP/1.1. */
  refusesHttp1?: boolean;
  demandsClientCertificate?: boolean;
  /** Its address means something only to the control plane, so this machine cannot tell what is there. */
  isControlPlanesOwn?: boolean;
}

/** What the API server met when it dialled a pod for us. */
export interface Reach {
  is: 'reached' | 'refused' | 'dropped' | 'unroutable' | 'forbidden' | 'untested';
  /** A phrase, unless it was reached. */
  why?: string;
  /** That of the answer, if it was no success. */
  status?: number;
}

/** What a pod's own object says. */
export interface PodFacts {
  name: string;
  labels: Labels;
  /** What would replace it. That is a Deployment, rather than its ReplicaSet. */
  owner?: { kind: string; name: string };
  images: string[];
  /** The names by which its containers' programs may go. */
  programs: string[];
  /** The TCP ports that it declares, or that its arguments name. */
  ports: { name?: string; number: number }[];
  /** Those that it mounts. `hints` are the mount's path, and the names of files in it. */
  secrets: { name: string; hints: string[] }[];
  address?: string;
  isReady: boolean;
  /** Why it is not ready, if its status says. */
  trouble?: string;
}

export interface CalledPod {
  /** Unset for an address that no pod stands behind. */
  name?: string;
  namespace: string;
  address: string;
  /** The webhook's port, or all that it could be. */
  ports: number[];
  /** Unset if it was not to be asked. */
  answer?: Answer;
  reach?: Reach;
  /** Read only where the pods of a route answer differently. */
  facts?: PodFacts;
}

export interface Trace<E extends TargetEntry = TargetEntry> {
  entry: E;
  /** What stops calls before they reach a server, or may. */
  obstacles: Finding[];
  pods: CalledPod[];
  /** The host of a URL or of an ExternalName. */
  external?: { host: string; answer?: Answer };
  /** Set if the webhook can keep its own pods from coming back. */
  selfBlocking?: Finding;
}

/** A pod, an address that no pod stands behind, or the host of a URL. */
export interface Server {
  name: string;
  isPod: boolean;
  /** Unset for the host of a URL. */
  pod?: CalledPod;
  answer?: Answer;
  /** What it was seen to serve. */
  chain?: Chain;
  finding?: Finding;
  /** When the entry stops trusting what it serves. */
  expires?: number;
}

export interface Route<E extends TargetEntry = TargetEntry> {
  entry: E;
  /** Those that are not any one server's. */
  findings: Finding[];
  servers: Server[];
}
