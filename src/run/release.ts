import type { HelmRelease } from '../cluster/helm-marks.ts';
import type { SecretRef } from '../cluster/secrets/secret.ts';
import { Clusters } from '../cluster/targets/clusters.ts';
import { TargetReader } from '../cluster/targets/reader.ts';
import type { Client } from '../kube/client.ts';
import type { Clock } from '../kube/clock.ts';
import type { Deadline } from '../kube/deadline.ts';
import type { Log } from '../lib/log.ts';
import type { CaRecord } from '../plan/model/record.ts';
import type { RunMemory } from '../plan/situation.ts';
import type { Settings } from '../settings/settings.ts';
import { Contention } from './contention.ts';
import type { Mandate } from './mandate/mandate.ts';

/** One release, and all that a process keeps about it between observations. */
export interface Release {
  readonly settings: Settings;
  log: Log;
  client: Client;
  /** The API server's time: the one to decide by, to store and to show. */
  now: () => number;
  deadline: Deadline;
  clusters: Clusters;
  targets: TargetReader;
  contention: Contention;
  /** In a run by hand that writes: throws if an observation leads where the person's rights must not be used. */
  mandate?: Pick<Mandate, 'check' | 'checkObserved'>;
  memory: RunMemory & {
    nudgedAt: Map<string, number>;
    /** The record as it was last read. It names more things to read. */
    lastRecord?: CaRecord;
    lostAt: Map<string, number | undefined>;
    /** Set once it has been looked up. */
    helm?: { release?: HelmRelease };
  };
}

/** `forKubeconfigs` reads the Secrets that lead to other clusters. */
export function newRelease(
  settings: Settings,
  client: Client,
  clock: Clock,
  log: Log,
  forKubeconfigs = client,
): Release {
  const clusters = new Clusters(forKubeconfigs);
  return {
    settings,
    log,
    client,
    now: () => clock.now(),
    deadline: client.options.deadline,
    clusters,
    targets: new TargetReader(settings, client, clusters),
    contention: new Contention(),
    memory: {
      // Read anew each time, since the clock is not known before the first answer.
      get startedAt() {
        return clock.startedAt;
      },
      nudgedAt: new Map(),
      lostAt: new Map(),
    },
  };
}

export const servingRef = ({ namespace, secret }: Settings): SecretRef => ({ namespace, name: secret });
export const caRef = ({ namespace, caSecret }: Settings): SecretRef => ({ namespace, name: caSecret });
