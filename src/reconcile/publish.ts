// Keeps the release's summary in an annotation of its ServiceAccount. Unlike a ConfigMap, that takes no right which
// whoever installs the chart does not hold anyway.
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../errors.ts';
import { METADATA_ONLY } from '../kube/client.ts';
import { hasStatus } from '../kube/errors.ts';
import { namespaced, type KubeObject } from '../kube/objects.ts';
import type { Observed } from '../model/observed.ts';
import { readSummary, summaryKey, type Summary } from '../model/summary.ts';
import { phaseOf } from '../plan/phases.ts';
import { assess } from '../plan/situation.ts';
import { summarize, watchReport, type WatchOutcome } from '../plan/summary.ts';
import { MINUTE, SECOND } from '../time.ts';
import { observe } from './observe.ts';
import type { Release } from './release.ts';

/** An unchanged summary is read back only this often. A forced upgrade may have wiped it. */
const RECHECK = MINUTE;
/** A run does not wait longer than this for a mere summary. */
const PATIENCE = 3 * SECOND;
const MOST_WRITES = 3;

export class Publisher {
  readonly #release: Release;
  #last: { text: string; at: number } | undefined;

  constructor(release: Release) {
    this.#release = release;
  }

  /** Never fails: a release works without its summary. A pass of `watch` that failed may have observed nothing. */
  async publish(observed: Observed | undefined, outcome?: WatchOutcome): Promise<void> {
    const { settings, log, deadline } = this.#release;
    if (!settings.summaryAccount || phaseOf(settings).precedesHelm) return;
    const text = JSON.stringify([observed && this.#summarize(observed), outcome]);
    if (this.#last?.text === text && performance.now() - this.#last.at < RECHECK) return;
    this.#last = { text, at: performance.now() };
    const path = namespaced(settings.namespace, 'serviceaccounts', settings.summaryAccount);
    const written = this.#write(path, observed, outcome).catch((error: unknown) => {
      log[hasStatus(error, 403, 404) ? 'debug' : 'warn'](`No summary was published for list: ${messageOf(error)}`);
    });
    await Promise.race([written, sleep(Math.max(0, Math.min(PATIENCE, deadline.remaining)), 0, { ref: false })]);
  }

  #summarize(observed: Observed): Summary {
    const { settings, memory, now } = this.#release;
    return summarize(assess(observed, settings, memory, now()));
  }

  /** Observes again after each write, since another run may have changed the release and published first. */
  async #write(path: string, first: Observed | undefined, outcome: WatchOutcome | undefined): Promise<void> {
    const { client, settings, now } = this.#release;
    let observed = first;
    for (let writes = 0; writes < MOST_WRITES; writes++) {
      const account = await client.get<KubeObject>(path, METADATA_ONLY);
      if (!account) return;
      const { annotations } = account.metadata;
      const published = readSummary(annotations, settings.secret);
      const text = JSON.stringify({
        ...(observed ? this.#summarize(observed) : (published ?? { cas: [], targets: [] })),
        watch: outcome ? watchReport(published?.watch, outcome, now()) : published?.watch,
      });
      const key = summaryKey(settings.secret);
      if (annotations?.[key] === text) return;
      await client.patch(path, 'merge', { metadata: { annotations: { [key]: text } } });
      observed &&= (await observe(this.#release)).observed;
    }
  }
}
