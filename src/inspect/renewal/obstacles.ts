// What keeps a release's CronJob or watch from renewing, before a run has failed for it.
import type { Client } from '../../kube/client.ts';
import { ApiError } from '../../kube/errors.ts';
import type { Target } from '../../plan/model/observed.ts';
import type { FoundRelease } from '../../settings/release/found.ts';
import { runnerName, type Obstacle, type Runner } from '../../settings/release/runners.ts';
import { whyNotStarting } from './runner-pods.ts';
import { whyNotAllowed } from './runner-rights.ts';

export type Obstacles = ReadonlyMap<Runner, Obstacle>;

/** `unread` has a sentence for each thing that could not be looked at. */
export async function findObstacles(
  client: Client,
  { runners }: FoundRelease,
  targets: readonly Target[],
): Promise<{ obstacles: Obstacles; unread: string[] }> {
  const obstacles = new Map<Runner, Obstacle>();
  const unread: string[] = [];
  for (const runner of runners.filter(({ kind, isPaused }) => kind !== 'Job' && !isPaused)) {
    const noteUnread = (what: string) => (error: unknown) => {
      if (!(error instanceof ApiError)) throw error;
      unread.push(`Whether ${runnerName(runner)} ${what} is unknown: ${error.message}`);
      return undefined;
    };
    const obstacle =
      (await whyNotAllowed(client, runner, targets).catch(noteUnread('has its rights'))) ??
      (await whyNotStarting(client, runner).catch(noteUnread('can start its pod')));
    if (obstacle) obstacles.set(runner, obstacle);
  }
  return { obstacles, unread };
}
