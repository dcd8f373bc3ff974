import { addAbortSignal } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { decodeText } from '../../lib/decode-text.ts';
import { InputError, OverreachError, StoppedError } from '../../lib/errors.ts';
import { unique } from '../../lib/lists.ts';
import { table } from '../../lib/table.ts';
import { checkHandover, choresOf, type Chore, type Handover } from '../../run/leave/chores.ts';
import { readHistory, revisionWith, type Revision } from '../../run/leave/helm-history.ts';
import { findLeaving, isHandedOver, type Leaving } from '../../run/leave/leaving.ts';
import { readNextManifests } from '../../run/leave/next-manifests.ts';
import { findOurObjects, type HelmRelease } from '../../run/leave/our-objects.ts';
import type { Release } from '../../run/release.ts';
import { DRY_RUN_FLAG, OUTPUT_FLAG, RELEASE_FLAGS } from '../../settings/flags.ts';
import { objectName } from '../../settings/reader.ts';
import { EXIT, type Command, type Invocation } from '../command.ts';
import { YES_FLAG } from '../confirm.ts';
import { openToWrite } from '../open-release.ts';

const USAGE = 'helm get manifest RELEASE -n NS --revision 1 | webhook-certs leave RELEASE -n NS';
const UNLESS_REUSED =
  'These manifests are no revision of the release, so Helm will render them again. Unless the chart reuses its Secret ' +
  'with lookup, that makes another certificate, and requests are refused until the pods have it.';

async function readInput({ words: [name = ''], flags, stop }: Invocation): Promise<{ name: string; text: string }> {
  if (!objectName.test(name)) throw new InputError(`leave needs the name of the Helm release, as in: ${USAGE}`);
  if (flags.given.secret !== undefined) throw new InputError('leave hands over the whole release. Leave --secret out.');
  if (process.stdin.isTTY) throw new InputError(`leave reads the next manifests on stdin, as in: ${USAGE}`);
  return { name, text: decodeText(await buffer(addAbortSignal(stop, process.stdin))) };
}

function helmCommand({ name, namespace }: HelmRelease, revision: Revision | undefined): string {
  return revision
    ? `helm rollback ${name} ${revision.number} -n ${namespace}`
    : `helm upgrade ${name} CHART -n ${namespace} -f VALUES`;
}

/** Undefined if an earlier run has handed it over, and was interrupted while it deleted the runner's rights. */
async function openLeaving(invocation: Invocation, { found, service }: Leaving): Promise<Release | undefined> {
  const { flags, connect } = invocation;
  // Leaving implies these flags. The Secret counts as typed, since nothing is written unless the manifests render it.
  const given = flags.with({ nudge: true, service, secret: found.secret, ...flags.given });
  try {
    return await openToWrite({ ...invocation, flags: given }, found);
  } catch (error) {
    if (error instanceof OverreachError && (await isHandedOver(connect().client, found))) return undefined;
    throw error;
  }
}

async function doChores({ log, stop }: Invocation, chores: Chore[]): Promise<void> {
  for (const chore of chores) {
    if (stop.aborted) throw new StoppedError('Run it again to go on.');
    const { action, object, message } = chore;
    log.info(message, { action, object });
    await chore.run(stop);
  }
}

export const leave: Command = {
  name: 'leave',
  summary: 'Hand a release over to the manifests on stdin, which render its Secret, and print the Helm command to run',
  argument: { name: 'RELEASE', describe: "The Helm release's name" },
  flags: { ...RELEASE_FLAGS, ...DRY_RUN_FLAG, ...OUTPUT_FLAG, ...YES_FLAG },
  shows: ['restart'],
  examples: [['my-release < revision-1.yaml', 'Prepare a rollback to a genCA revision']],
  async run(invocation) {
    const { flags, log, print, connect } = invocation;
    const { name, text } = await readInput(invocation);
    const { client, namespace } = connect();
    const helm = { name, namespace };
    const manifests = readNextManifests(text, namespace);
    const history = await readHistory(client, helm);
    const revision = revisionWith(history, text);

    const releases = await findLeaving(invocation, helm, manifests, history);
    const handovers: Handover[] = [];
    for (const leaving of releases) {
      const release = await openLeaving(invocation, leaving);
      if (release) handovers.push(await checkHandover(release, manifests));
    }
    const instances = releases.flatMap(({ found }) => found.runners.flatMap(({ release }) => release ?? []));
    const where = {
      helm,
      namespace: releases[0]?.found.namespace ?? namespace,
      instances: unique([name, ...instances]),
    };
    const { objects, forbidden } = await findOurObjects(client, where);
    if (forbidden.length > 0)
      log.warn(`Some objects may be left behind, since you may not list ${forbidden.join(', ')}.`);
    const chores = choresOf(client, { where, handovers, objects, rollsBackFrom: revision && history[0] });

    if (!revision) log.warn(UNLESS_REUSED);

    const dryRun = flags.isOn('dry-run');
    if (!dryRun) await doChores(invocation, chores);

    const command = helmCommand(helm, revision);
    const steps = chores.map(({ action, object, message }) => ({ action, object, message }));
    const preview = table([
      ['STEP', 'OBJECT', 'DETAIL'],
      ...steps.map((step) => [step.action, step.object, step.message]),
    ]);
    if (!dryRun) log.info('Nothing of webhook-certs is left. This Helm command remains:');
    print({ dryRun, steps, command }, () => (dryRun ? `${preview}\n\nThis was a dry run. Then: ${command}` : command));
    return EXIT.ok;
  },
};
