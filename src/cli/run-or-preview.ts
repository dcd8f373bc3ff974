import { isJob } from '../plan/phases.ts';
import { preview } from '../run/converge.ts';
import type { Release } from '../run/release.ts';
import { runToEnd } from '../run/run.ts';
import type { Invocation } from './command.ts';
import { resultOfRun, type Result } from './output.ts';
import { withFailureEvent } from './releases.ts';

/** What `reconcile` and `rotate` share. With `--dry-run` it writes nothing. */
export async function runOrPreview(invocation: Invocation, opened: Release, linger = 0): Promise<Result> {
  const { flags, stop } = invocation;
  const nudgesWhenWaiting = !isJob(flags) && flags.given.nudge !== false;
  const release = { ...opened, settings: { ...opened.settings, nudgesWhenWaiting } };
  if (flags.isOn('dry-run')) return resultOfRun(invocation, (await preview(release)).plan);
  return resultOfRun(invocation, await withFailureEvent(invocation, release, runToEnd(release, linger, stop)));
}
