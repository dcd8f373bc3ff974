// Doing a command's work on each release that was found, and printing what came of it.
import { messageOf, StoppedError } from '../lib/errors.ts';
import { oneLine } from '../lib/terminal-safe.ts';
import type { FoundRelease } from '../settings/release/found.ts';
import { EXIT, type Invocation } from './command.ts';
import { exitCodeOfError, wantsData, type Result } from './output.ts';

type Work = (found: FoundRelease) => Promise<Result>;

async function resultOrFailure({ log, stop }: Invocation, found: FoundRelease, work: Work): Promise<Result> {
  try {
    if (stop.aborted) throw new StoppedError();
    return await work(found);
  } catch (error) {
    log.error(`${found.name} in ${found.namespace}, Secret ${found.secret}: ${messageOf(error)}`);
    return { code: exitCodeOfError(error), data: { error: messageOf(error) }, text: '' };
  }
}

/** One that fails does not keep the others from their turn. Text comes as it is ready, and data in one document. */
async function printSeveral(invocation: Invocation, releases: FoundRelease[], work: Work): Promise<number> {
  const { flags, print } = invocation;
  const printText = (text: string): void => (wantsData(flags) ? undefined : print({}, () => text));
  const documents: object[] = [];
  let worst: number = EXIT.ok;
  for (const found of releases) {
    const { namespace, name, secret } = found;
    const gap = documents.length > 0 ? '\n' : '';
    printText(gap + oneLine(`== ${name} in ${namespace}, Secret ${secret}`));
    const { code, data, text } = await resultOrFailure(invocation, found, work);
    printText(text);
    documents.push({ namespace, name, secret, ...data });
    worst = Math.max(worst, code);
  }
  print({ ok: worst === EXIT.ok, healthy: worst === EXIT.ok, releases: documents }, () => '');
  return worst;
}

/** Prints what `work` makes of each release, and returns the worst exit code. */
export async function printEach(invocation: Invocation, releases: FoundRelease[], work: Work): Promise<number> {
  const [only, ...more] = releases;
  if (!only || more.length > 0 || invocation.flags.isOn('all-namespaces'))
    return printSeveral(invocation, releases, work);
  const { code, data, text } = await work(only);
  invocation.print(data, () => text);
  return code;
}
