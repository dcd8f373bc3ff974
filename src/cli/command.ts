import { once } from 'node:events';
import type { Client } from '../kube/client.ts';
import type { Clock } from '../kube/clock.ts';
import type { Log } from '../lib/log.ts';
import type { Flag } from '../settings/flags.ts';
import type { FlagReader } from '../settings/reader.ts';

export const EXIT = { ok: 0, failed: 1, wrongInput: 2 } as const;

/** Shows a command's result: `data` as JSON or YAML, or else its text, if it has any. */
export type Print = (data: object, text: () => string) => void;

export interface Connection {
  client: Client;
  /** That of the flag, or else the kubeconfig's. */
  namespace: string;
}

/** All that a command gets. It asks for what it needs. */
export interface Invocation {
  flags: FlagReader;
  /** Those after the command that are no flags. */
  words: string[];
  print: Print;
  log: Log;
  clock: Clock;
  /** Aborted by SIGTERM or SIGINT. */
  stop: AbortSignal;
  /** Always the same connection. It checks the kubeconfig, and sends no request. */
  connect: () => Connection;
}

export interface Command {
  name: string;
  summary: string;
  /** The word that may follow it, or with `isList` the words. */
  argument?: { name: string; describe: string; isList?: true };
  flags: Record<string, Flag>;
  /** The release flags that its help shows, besides the everyday ones. */
  shows?: string[];
  /** What follows the command's name, and what that does. */
  examples?: [words: string, purpose: string][];
  /** `--timeout` does not end it. */
  staysRunning?: true;
  /** Returns the exit code. */
  run(invocation: Invocation): Promise<number>;
}

export const RELEASE_ARGUMENT = { name: 'RELEASE', describe: "Its name; by default the namespace's only release" };

export const ALL_NAMESPACES_FLAG = {
  'all-namespaces': { describe: 'Every release in every namespace', short: 'A', type: 'boolean', default: false },
} satisfies Record<string, Flag>;

export async function untilStopped(stop: AbortSignal): Promise<void> {
  if (!stop.aborted) await once(stop, 'abort');
}
