// The API server's route from an entry to its servers. A `Trace` is what was seen on it, and a `Route` is that, judged.
//
//   entry ─► Service ─► its port ─► ready endpoints ─► each pod ─► handshake ─► chain against this entry's caBundle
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
}

export interface CalledPod {
  /** Unset for an address that no pod stands behind. */
  name?: string;
  namespace: string;
  address: string;
  /** Unset if it was not to be asked. */
  answer?: Answer;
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
