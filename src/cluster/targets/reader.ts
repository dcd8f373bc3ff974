import type { Client } from '../../kube/client.ts';
import { ApiError, DeniedError, hasStatus } from '../../kube/errors.ts';
import { InputError, messageOf } from '../../lib/errors.ts';
import { unique } from '../../lib/lists.ts';
import { SECOND } from '../../lib/time.ts';
import type { FailedTarget, Observed, PresentTarget, Target, TargetWish } from '../../plan/model/observed.ts';
import { targetName } from '../../settings/names.ts';
import type { Settings, TargetRef } from '../../settings/settings.ts';
import type { Secret } from '../secrets/secret.ts';
import type { Clusters } from './clusters.ts';
import { decodeTarget, isUnchanged } from './decode.ts';
import { KINDS, targetPath, type TargetObject } from './kinds.ts';
import { withoutLeftovers } from './leftover-annotations.ts';
import { readRegistrations, type Registrations } from './registrations.ts';

export type Failure = Pick<FailedTarget, 'reason' | 'message'>;

/** A failure has used up its retries, so the next observations do not pay for them again. */
const FAILURE_MEMORY = 30 * SECOND;

const REASON_BY_STATUS: Record<number, Failure['reason']> = { 403: 'Forbidden', 413: 'TooLarge', 422: 'Denied' };

export function toFailure(error: unknown): Failure {
  if (error instanceof InputError) return { reason: 'BadKubeconfig', message: error.message };
  if (!(error instanceof ApiError)) throw error;
  if (error instanceof DeniedError) return { reason: 'Denied', message: error.message };
  return { reason: REASON_BY_STATUS[error.status] ?? 'Unreachable', message: error.message };
}

function listWishes(
  settings: Settings,
  clusters: string[],
  registrations: Registrations | undefined,
  remembered: TargetRef[],
): TargetWish[] {
  const inCluster = (cluster: string | undefined): TargetWish[] => [
    ...(cluster ? settings.remote.targets : settings.targets).map((ref) => ({ ref: { ...ref, cluster }, named: true })),
    ...(registrations?.[cluster ? 'remote' : 'local'] ?? []).map(({ kind, registration }) => ({
      ref: { kind, name: registration.metadata.name, cluster },
      named: true,
      registration,
    })),
  ];
  const named = new Map([undefined, ...clusters].flatMap(inCluster).map((wish) => [targetName(wish.ref), wish]));
  return [
    ...named.values(),
    ...remembered.filter((ref) => !named.has(targetName(ref))).map((ref) => ({ ref, named: false })),
  ];
}

/** Reads every target. One that cannot be read is reported as such, and does not stop the rest. */
export class TargetReader {
  readonly #settings: Settings;
  readonly #local: Client;
  readonly #clusters: Clusters;
  readonly #failures = new Map<string, Failure & { until: number }>();
  readonly #large = new Map<string, PresentTarget>();

  constructor(settings: Settings, local: Client, clusters: Clusters) {
    this.#settings = settings;
    this.#local = local;
    this.#clusters = clusters;
  }

  /** `remembered` are those that the record lists. */
  async readAll(
    remembered: TargetRef[],
  ): Promise<Pick<Observed, 'targets' | 'clustersUnlisted' | 'registrationsMissing'>> {
    const { namespace, registerFrom, remote } = this.#settings;
    const registrations = registerFrom ? await readRegistrations(this.#local, namespace, registerFrom) : undefined;
    let clustersUnlisted: string | undefined;
    const listed = await this.#clusters.selected(this.#settings).catch((error: unknown) => {
      if (hasStatus(error, 400))
        throw new InputError(`--remote-selector or --remote-namespace-selector is not valid: ${error.message}`);
      clustersUnlisted = `The kubeconfig Secrets cannot be listed: ${messageOf(error)}`;
      return new Map<string, Secret>();
    });
    const wishes = listWishes(
      this.#settings,
      unique([...remote.kubeconfigSecrets, ...listed.keys()]),
      registrations,
      remembered,
    );
    const groups = [...Map.groupBy(wishes, ({ ref }) => ref.cluster)];
    const targets = await Promise.all(
      groups.map(([cluster, group]) => this.#readCluster(group, cluster, listed.get(cluster ?? ''))),
    );
    return {
      targets: targets.flat(),
      clustersUnlisted,
      registrationsMissing: registerFrom !== undefined && !registrations,
    };
  }

  /** Takes a target out of play for a while, so that a write which keeps failing does not hold up a renewal. */
  setAside(key: string, failure: Failure): void {
    this.#failures.set(key, { ...failure, until: performance.now() + FAILURE_MEMORY });
  }

  /** Decodes a target. A large one is kept, so that it need not be read again until it changes. */
  async accept(wish: TargetWish, object: TargetObject): Promise<PresentTarget> {
    const current = wish.ref.cluster ? object : await withoutLeftovers(this.#local, object, this.#settings);
    const target = decodeTarget(wish, current, this.#settings);
    if (KINDS[wish.ref.kind].isLarge) this.#large.set(targetName(wish.ref), target);
    return target;
  }

  #failureOf(key: string | undefined): Failure | undefined {
    const failure = this.#failures.get(key ?? '');
    return failure && performance.now() < failure.until ? failure : undefined;
  }

  // One target at a time: it takes one connection, and one large object in memory.
  async #readCluster(wishes: TargetWish[], cluster: string | undefined, listed: Secret | undefined): Promise<Target[]> {
    const targets: Target[] = [];
    let connection: Promise<Client | undefined> | undefined;
    let down = this.#failureOf(cluster);
    for (const wish of wishes) {
      let failure = down ?? this.#failureOf(targetName(wish.ref));
      try {
        connection ??= cluster ? this.#clusters.connect(cluster, listed) : Promise.resolve(this.#local);
        const client = await connection;
        if (!failure) targets.push(await this.#read(client, wish));
      } catch (error) {
        failure = toFailure(error);
        if (hasStatus(error, 0)) down = failure;
        // Only another cluster is left alone for a while: when our own is back, so must we be.
        if (cluster && failure.reason === 'Unreachable') this.setAside(down ? cluster : targetName(wish.ref), failure);
      }
      if (failure) targets.push({ ...wish, state: 'failed', reason: failure.reason, message: failure.message });
    }
    return targets;
  }

  async #read(client: Client | undefined, wish: TargetWish): Promise<Target> {
    if (!client && wish.named) {
      const message = `Secret ${wish.ref.cluster ?? ''} does not exist. Create it with that cluster's kubeconfig.`;
      return { ...wish, state: 'failed', reason: 'BadKubeconfig', message, lacksKubeconfig: true };
    }
    const cached = this.#large.get(targetName(wish.ref));
    if (client && cached && (await isUnchanged(client, cached))) return { ...cached, ...wish };
    const object = await client?.get<TargetObject>(targetPath(wish.ref));
    return object ? this.accept(wish, object) : { ...wish, state: 'absent' };
  }
}
