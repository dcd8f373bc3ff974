import type { RunRequest } from '../plan/situation.ts';
import { preview } from '../run/preview.ts';
import type { Release } from '../run/release.ts';
import { reconcileAndWait, type RunResult } from '../run/run.ts';
import type { Invocation } from './command.ts';
import { recordAndRethrow } from './job-failure.ts';

/** What `reconcile` and `rotate` share. With `--dry-run` it writes nothing. */
export async function runOrPreview(
  invocation: Invocation,
  release: Release,
  { replace, linger = 0 }: Pick<RunRequest, 'replace'> & { linger?: number },
): Promise<RunResult> {
  const { flags, stop } = invocation;
  const request = { replace, nudgesWhenWaiting: release.settings.role.isByHand && flags.given.nudge !== false };
  if (flags.isOn('dry-run')) return (await preview(release, request)).plan;
  return reconcileAndWait(release, request, { linger, stop }).catch(recordAndRethrow(invocation, release));
}
