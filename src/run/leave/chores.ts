// All that leaving takes, in order. Listing the chores checks the input and writes nothing. Each can be done twice.
import { readWorkload } from '../../cluster/pods/workloads.ts';
import { whyImmutable } from '../../cluster/secrets/immutable.ts';
import type { Secret } from '../../cluster/secrets/secret.ts';
import type { Client } from '../../kube/client.ts';
import { InputError } from '../../lib/errors.ts';
import { isSame, shortId } from '../../pki/certificate.ts';
import { whyForeign } from '../../plan/serving/others-keys.ts';
import type { Situation } from '../../plan/situation.ts';
import { observe } from '../observe.ts';
import type { Release } from '../release.ts';
import { deleteSecrets, findOurSecrets } from '../remove.ts';
import { handOverBundles, handOverSecret } from './hand-over.ts';
import { listSecrets, listsSecret, type Revision } from './helm-history.ts';
import { movePods, situationOf } from './move-pods.ts';
import { nextCertificate, type NextCertificate, type NextManifests } from './next-manifests.ts';
import { pauseAll, type HelmRelease, type OurObject, type Whereabouts } from './our-objects.ts';

export interface Chore {
  action: 'Pause' | 'MovePods' | 'HandOver' | 'UpdateHistory' | 'Delete';
  object: string;
  message: string;
  run(stop: AbortSignal): Promise<unknown>;
}

/** One certificate of the release, with the one that follows it. */
export interface Handover {
  release: Release;
  next: NextCertificate;
  /** The pods may be serving another certificate than the next one. */
  needsMove: boolean;
}

function whyNotMove(situation: Situation, servingSecret: Secret | undefined): string | undefined {
  const [blocker] = situation.blockers;
  return (
    whyForeign(situation)?.message ??
    (servingSecret?.immutable ? whyImmutable(servingSecret, situation.settings) : undefined) ??
    (blocker && `${blocker} cannot be given the next CA. See why with status, and mend that first.`)
  );
}

async function checkTypedWorkloads({ client, settings: { namespace, typed } }: Release): Promise<void> {
  for (const workload of typed?.restart ?? []) {
    if (await readWorkload(client, namespace, workload)) continue;
    throw new InputError(
      `Namespace ${namespace} has no ${workload.kind}/${workload.name}. Give --restart the workload of the server's pods.`,
    );
  }
}

/** Throws unless the next manifests can take over without a refused request. */
export async function checkHandover(release: Release, manifests: NextManifests): Promise<Handover> {
  const { settings } = release;
  if (settings.registerFrom) {
    throw new InputError(
      'The Job registers this webhook, and Helm cannot take that over. First upgrade with ' +
        'webhookConfiguration.registerAfterReady off.',
    );
  }
  await checkTypedWorkloads(release);
  const { observed, servingSecret } = await observe(release);
  const { serving } = observed;
  const situation = situationOf(release, observed);
  const next = nextCertificate(manifests, situation);
  const isStored = isSame(serving?.chain?.[0], next.chain[0]) && !serving?.fault;
  const why = isStored ? undefined : whyNotMove(situation, servingSecret);
  if (why) throw new InputError(why);
  // Our mark stays until the pods have moved, so it also shows a move that was interrupted.
  return { release, next, needsMove: !isStored || serving?.marks === 'issued' };
}

async function deleteOwnSecrets(release: Release): Promise<void> {
  const secrets = await findOurSecrets(release, { spareServing: true });
  await deleteSecrets(release, secrets);
}

function handoverChores({ release, next, needsMove }: Handover, helm: HelmRelease): Chore[] {
  const object = `Secret/${release.settings.secret}`;
  const move: Chore = {
    action: 'MovePods',
    object,
    message: `Trust the CA of certificate ${shortId(next.chain[0])}, store that certificate, and wait until every pod serves it`,
    run: (stop) => movePods(release, next, stop),
  };
  const handOver: Chore = {
    action: 'HandOver',
    object,
    message: 'Give the Secret and the bundles to Helm',
    async run() {
      await handOverBundles(release);
      await handOverSecret(release, next.secret, helm);
    },
  };
  const deletion: Chore = {
    action: 'Delete',
    object: `Secret/${release.settings.caSecret}`,
    message: 'Delete it, and the bundle Secret if there is one',
    run: () => deleteOwnSecrets(release),
  };
  return [...(needsMove ? [move] : []), handOver, deletion];
}

export interface Departure {
  where: Whereabouts;
  handovers: Handover[];
  objects: OurObject[];
  /** Helm's newest revision, if the way on is a rollback. */
  rollsBackFrom?: Revision;
}

export function choresOf(client: Client, { where, handovers, objects, rollsBackFrom }: Departure): Chore[] {
  const chores: Chore[] = [];
  const runners = objects.filter(({ pause }) => pause).map(({ name }) => name);
  if (runners.length > 0) {
    const message = 'Stop them, since they would undo what follows';
    chores.push({ action: 'Pause', object: runners.join(', '), message, run: () => pauseAll(client, objects, where) });
  }
  const secrets = handovers.map(({ next }) => next.secret);
  const unlisted = secrets.filter((secret) => rollsBackFrom && !listsSecret(rollsBackFrom, secret));
  if (rollsBackFrom && unlisted.length > 0) {
    chores.push({
      action: 'UpdateHistory',
      object: `Secret/${rollsBackFrom.stored.metadata.name}`,
      message: `List the Secret's name in revision ${rollsBackFrom.number}, which Helm 3 needs for a rollback`,
      run: () => listSecrets(client, rollsBackFrom, unlisted),
    });
  }
  chores.push(...handovers.flatMap((handover) => handoverChores(handover, where.helm)));
  for (const { name, path } of objects)
    chores.push({ action: 'Delete', object: name, message: 'Delete it', run: () => client.delete(path) });
  return chores;
}
