// All that leaving takes, in order. Each chore can be done twice, so a run that was cut off is simply run again.

import type { Client } from '../../kube/client.ts';
import { unique } from '../../lib/lists.ts';
import { shortId } from '../../pki/certificate.ts';
import { servingRef, type Release } from '../release.ts';
import { deleteSecrets, findOurSecrets } from '../remove.ts';
import { handOverBundles, handOverSecret } from './hand-over.ts';
import { listSecrets, unlistedSecrets, type Revision } from './helm-history.ts';
import { isHook } from './next-manifests.ts';
import type { OurObject, Whereabouts } from './our-objects.ts';
import { rotateToNext, type Handover } from './rotation.ts';
import { pauseWatch, untilPodsEnd } from './stopping.ts';
import type { Next } from './successor.ts';

export interface Chore {
  action: 'Pause' | 'MovePods' | 'Verify' | 'HandOver' | 'UpdateHistory' | 'Delete';
  object: string;
  message: string;
  /** What a person must know if the run ends at or after this chore. */
  leaves?: string;
  run(stop: AbortSignal): Promise<unknown>;
}

export interface Departure {
  client: Client;
  where: Whereabouts;
  handovers: Handover[];
  objects: OurObject[];
  /** Helm's newest revision, if the way on is a rollback. */
  rollsBackFrom?: Revision;
  /** Throws unless the API server can reach and trust every pod. */
  verify(release: Release): Promise<void>;
}

const TO_STAY = 'Run this again to go on, or upgrade the release to stay with webhook-certs.';

const secretOf = ({ settings }: Pick<Release, 'settings'>): string => `Secret/${settings.secret}`;

/** A Job that races with the rotation does no harm, so renewal goes on. A watch would undo each step at once. */
function pauses({ client, where, objects }: Departure): Chore[] {
  const watches = objects.filter(({ resource }) => resource === 'deployments');
  const names = watches.map(({ name }) => name).join(', ');
  const pause: Chore = {
    action: 'Pause',
    object: names,
    message: 'Scale it to zero, since it would undo what follows',
    leaves: `${names} is paused, so a wiped caBundle waits for the CronJob. ${TO_STAY}`,
    async run() {
      for (const watch of watches) await pauseWatch(client, watch);
      await untilPodsEnd(client, where, 'watch');
    },
  };
  return watches.length > 0 ? [pause] : [];
}

function rotation(handover: Handover): Chore[] {
  const moving = handover.next.filter(({ successor }) => successor);
  if (moving.length === 0) return [];
  const describe = ({ successor, isLasting }: Next): string =>
    isLasting || !successor
      ? 'a new certificate that lasts 100 years, since nothing will renew it'
      : `certificate ${shortId(successor.chain[0])}`;
  const message = `Rotate to ${unique(moving.map(describe)).join(' and ')}, and wait until every pod serves it`;
  return [
    {
      action: 'MovePods',
      object: moving.map(secretOf).join(', '),
      message,
      run: (stop) => rotateToNext(handover, stop),
    },
  ];
}

function verification({ release }: Handover, departure: Departure): Chore {
  const message = "Follow the API server's route to every pod";
  return { action: 'Verify', object: secretOf(release), message, run: () => departure.verify(release) };
}

function deletion({ name, path }: OurObject, { client }: Departure): Chore {
  const leaves = `Nothing renews the certificate any more. ${TO_STAY}`;
  return { action: 'Delete', object: name, message: 'Delete it', leaves, run: () => client.delete(path) };
}

function handOver({ release, next }: Handover, { client, where }: Departure): Chore[] {
  const giving: Chore = {
    action: 'HandOver',
    object: next.map(secretOf).join(', '),
    message: 'Give the Secret and the bundles to Helm',
    async run() {
      await untilPodsEnd(client, where);
      await handOverBundles(release);
      for (const { settings, rendered } of next) await handOverSecret({ ...release, settings }, rendered, where.helm);
    },
  };
  const deleting: Chore = {
    action: 'Delete',
    object: `Secret/${release.settings.caSecret}`,
    message: 'Delete it, and the bundle Secret if there is one',
    run: async () => deleteSecrets(release, await findOurSecrets(release, { spareServing: true })),
  };
  return [giving, deleting];
}

function historyUpdates({ client, handovers, rollsBackFrom: newest }: Departure): Chore[] {
  const restored = handovers
    .flatMap(({ next }) => next)
    .filter(({ rendered }) => rendered && !isHook(rendered))
    .map(({ settings }) => servingRef(settings));
  const unlisted = newest ? unlistedSecrets(newest, restored) : [];
  if (!newest || unlisted.length === 0) return [];
  const message = `List the Secret's name in revision ${newest.number}, which Helm 3 needs for a rollback`;
  return [
    {
      action: 'UpdateHistory',
      object: `Secret/${newest.stored.name}`,
      message,
      run: () => listSecrets(client, newest, unlisted),
    },
  ];
}

/** The runners go before the CA Secret, which they would make anew. Their rights go after it, since they answer for our writes. */
export function choresOf(departure: Departure): Chore[] {
  const { handovers, objects } = departure;
  return [
    ...pauses(departure),
    ...handovers.flatMap(rotation),
    ...handovers.map((each) => verification(each, departure)),
    ...objects.filter(({ isRunner }) => isRunner).map((each) => deletion(each, departure)),
    ...handovers.flatMap((each) => handOver(each, departure)),
    ...objects.filter(({ isRunner }) => !isRunner).map((each) => deletion(each, departure)),
    ...historyUpdates(departure),
  ];
}
