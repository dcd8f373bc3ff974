import { addAbortSignal } from 'node:stream';
import type { HelmRelease } from '../../cluster/helm-marks.ts';
import { checkRelease } from '../../inspect/check/check.ts';
import { InputError, StoppedError } from '../../lib/errors.ts';
import { someOf, unique } from '../../lib/lists.ts';
import { table } from '../../lib/table.ts';
import { choresOf, type Chore } from '../../run/leave/chores.ts';
import { readHistory, revisionNumbered, revisionWith, type Revision } from '../../run/leave/helm-history.ts';
import { findLeaving } from '../../run/leave/leaving.ts';
import { readObjects, toNextManifests, type Rendered } from '../../run/leave/next-manifests.ts';
import { findOurObjects, type Whereabouts } from '../../run/leave/our-objects.ts';
import { LEAVE_REASONS, Refusals } from '../../run/leave/refusals.ts';
import { checkHandover, type Handover } from '../../run/leave/rotation.ts';
import type { Release } from '../../run/release.ts';
import { DRY_RUN_FLAG, OUTPUT_FLAG, RELEASE_FLAGS } from '../../settings/flags.ts';
import { objectName, type Format } from '../../settings/reader.ts';
import type { FoundRelease } from '../../settings/release/found.ts';
import { EXIT, type Command, type Invocation } from '../command.ts';
import { YES_FLAG } from '../confirm.ts';
import { openToWrite } from '../open-release.ts';
import { readAll } from '../read-input.ts';

const USAGE = 'webhook-certs leave RELEASE -n NS --to-revision 1';
const UNLESS_REUSED =
  'These manifests are no revision of the release, so Helm will render them again. Unless the chart reuses its Secret ' +
  'with lookup, that makes another certificate, and requests are refused until the pods have it.';

const revisionNumber: Format = {
  test: (value) => /^[1-9]\d{0,8}$/.test(value),
  expected: 'a number from "helm history"',
};

async function readStdin({ connect, stop }: Invocation): Promise<Rendered[]> {
  if (process.stdin.isTTY)
    throw new InputError(`leave needs the next manifests on stdin, or a revision, as in: ${USAGE}`);
  const { deadline } = connect().client.options;
  const read = (): Promise<Buffer> => readAll(addAbortSignal(stop, process.stdin), 'The input');
  return readObjects(await deadline.during({ what: 'the end of the manifests on stdin' }, read), 'the input');
}

/** A revision also has the hooks, which "helm get manifest" leaves out. */
async function readNext(
  invocation: Invocation,
  helm: HelmRelease,
): Promise<{ history: Revision[]; revision?: Revision; piped: Rendered[] }> {
  const number = invocation.flags.optional('to-revision', revisionNumber);
  const piped = number ? [] : await readStdin(invocation);
  const history = await readHistory(invocation.connect().client, helm);
  const revision = number ? revisionNumbered(history, Number(number), helm) : revisionWith(history, piped);
  return { history, revision, piped };
}

function open(invocation: Invocation, found: FoundRelease, piped: Rendered[]): Promise<Release> {
  const { flags } = invocation;
  // A Secret that the person has piped in counts as typed. One in Helm's record does not.
  const isTyped =
    flags.all('secret').includes(found.secret) ||
    piped.some(({ kind, metadata }) => kind === 'Secret' && metadata.name === found.secret);
  const given = { nudge: true, 'probe-pods': true, ...flags.given, secret: isTyped ? found.secret : undefined };
  return openToWrite({ ...invocation, flags: flags.with(given) }, found);
}

async function verify(release: Release, refusals: Refusals): Promise<void> {
  const { results } = await checkRelease(release, { isInstalled: true });
  const failed = results.filter(({ ok }) => !ok).map(({ target, message = '' }) => `${target}: ${message}`);
  if (failed.length > 0)
    refusals.refuse('Unverified', `The webhook is not seen to work. ${someOf(unique(failed))}.`, Error);
}

async function doChores({ log, stop }: Invocation, chores: Chore[]): Promise<void> {
  let state: string | undefined;
  try {
    for (const chore of chores) {
      if (stop.aborted) throw new StoppedError();
      const { action, object, message, leaves } = chore;
      state = leaves ?? state;
      log.info(message, { action, object });
      await chore.run(stop);
    }
  } catch (error) {
    if (error instanceof StoppedError) throw new StoppedError(state ?? 'Renewal goes on. Run this again to leave.');
    if (state) log.warn(state);
    throw error;
  }
}

/** An upgrade that ran meanwhile may have brought some back. */
async function checkNothingLeft({ connect, log }: Invocation, where: Whereabouts): Promise<void> {
  const { objects, forbidden } = await findOurObjects(connect().client, where);
  if (objects.length > 0)
    throw new Error(`These have come back: ${someOf(objects.map(({ name }) => name))}. Run this again.`);
  const unseen = forbidden.length > 0 ? `, unless among ${forbidden.join(', ')}, which you may not list` : '';
  log.info(`Nothing of webhook-certs is left${unseen}. This Helm command remains, unless you have run it already:`);
}

export const leave: Command = {
  name: 'leave',
  summary: 'Take webhook-certs out of a release with no refused request, and print the Helm command that follows',
  argument: { name: 'RELEASE', describe: "The Helm release's name" },
  flags: {
    ...RELEASE_FLAGS,
    ...DRY_RUN_FLAG,
    ...OUTPUT_FLAG,
    ...YES_FLAG,
    'to-revision': {
      describe: "Take the next manifests from this revision in Helm's record, and not from stdin",
      type: 'string',
    },
    ignore: {
      describe: 'The reason code of a refusal to go on after (repeats)',
      type: 'string',
      repeats: true,
      choices: LEAVE_REASONS,
    },
  },
  shows: ['restart'],
  examples: [
    ['my-release --to-revision 1', 'Prepare a rollback'],
    ['my-release < next.yaml', 'Prepare an upgrade to these manifests'],
  ],
  async run(invocation) {
    const { flags, words, log, print, connect } = invocation;
    const [name = ''] = words;
    if (!objectName.test(name)) throw new InputError(`leave needs the name of the Helm release, as in: ${USAGE}`);
    const { client, namespace } = connect();
    const helm = { name, namespace };
    const { history, revision, piped } = await readNext(invocation, helm);
    const manifests = toNextManifests(revision?.readObjects() ?? piped, namespace);
    const refusals = new Refusals(log, flags.all('ignore'));

    // The whole release leaves, so --secret only vouches for a Secret, and chooses none.
    const search = {
      ...invocation,
      flags: flags.with(Object.fromEntries(Object.entries(flags.given).filter(([flag]) => flag !== 'secret'))),
    };
    const releases = await findLeaving(search, { helm, manifests, history });
    const handovers: Handover[] = [];
    for (const found of releases)
      handovers.push(
        await checkHandover(await open(invocation, found, piped), {
          manifests,
          refusals,
          isRollback: revision !== undefined,
        }),
      );
    const instances = releases.flatMap(({ runners }) => runners.flatMap(({ release }) => release ?? []));
    const where = { helm, namespace: releases[0]?.namespace ?? namespace, instances: unique([name, ...instances]) };
    const { objects } = await findOurObjects(client, where);
    const chores = choresOf({
      client,
      where,
      handovers,
      objects,
      rollsBackFrom: revision && history[0],
      verify: (release) => verify(release, refusals),
    });
    if (!revision && handovers.some(({ next }) => next.some(({ rendered, isLasting }) => rendered && !isLasting)))
      log.warn(UNLESS_REUSED);

    const dryRun = flags.isOn('dry-run');
    if (!dryRun) {
      await doChores(invocation, chores);
      await checkNothingLeft(invocation, where);
    }
    const command = revision
      ? `helm rollback ${name} ${revision.number} -n ${namespace}`
      : `helm upgrade ${name} CHART -n ${namespace} -f VALUES`;
    const steps = chores.map(({ action, object, message }) => ({ action, object, message }));
    const preview = table([
      ['STEP', 'OBJECT', 'DETAIL'],
      ...steps.map((step) => [step.action, step.object, step.message]),
    ]);
    print({ dryRun, steps, command }, () => (dryRun ? `${preview}\n\nThis was a dry run. Then: ${command}` : command));
    return EXIT.ok;
  },
};
