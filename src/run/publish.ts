// Keeps the release's summary in an annotation of its ServiceAccount. Unlike a ConfigMap, that takes no right which
// whoever installs the chart does not hold anyway.
import { setTimeout as sleep } from 'node:timers/promises';
import { METADATA_ONLY } from '../kube/client.ts';
import { hasStatus } from '../kube/errors.ts';
import { namespaced, type KubeObject } from '../kube/objects.ts';
import { messageOf } from '../lib/errors.ts';
import { MINUTE, SECOND } from '../lib/time.ts';
import type { Observed } from '../plan/model/observed.ts';
import { readSummary, summaryKey, type Summary } from '../plan/model/summary.ts';
import { sightingOf, staleReport, type StaleSighting } from '../plan/pods/sighting.ts';
import { assess } from '../plan/situation.ts';
import { summarize, watchReport, type WatchOutcome } from '../plan/summary.ts';
import type { Settings } from '../settings/settings.ts';
import { observe } from './observe.ts';
import type { Release } from './release.ts';

/** An unchanged summary is read back only this often. A forced upgrade may have wiped it. */
const RECHECK = MINUTE;
/** A run does not wait longer than this for a mere summary. */
const PATIENCE = 3 * SECOND;
const MOST_WRITES = 3;

interface News {
  summary: Summary;
  sighting: StaleSighting;
}

const accountPath = ({ namespace, summaryAccount }: Settings): string =>
  namespaced(namespace, 'serviceaccounts', summaryAccount);

export async function readPublished({ client, settings }: Release): Promise<Summary | undefined> {
  if (!settings.summaryAccount) return undefined;
  const account = await client.get<KubeObject>(accountPath(settings), METADATA_ONLY);
  return readSummary(account?.metadata.annotations, settings.secret);
}

export class Publisher {
  readonly #release: Release;
  #last: { text: string; at: number } | undefined;

  constructor(release: Release) {
    this.#release = release;
  }

  /** Never fails: a release works without its summary. A pass of `watch` that failed may have observed nothing. */
  async publish(observed: Observed | undefined, outcome?: WatchOutcome): Promise<void> {
    const { settings, log, deadline } = this.#release;
    if (!settings.summaryAccount || settings.role.precedesHelm) return;
    const news = observed && this.#newsOf(observed);
    const text = JSON.stringify([news, outcome]);
    if (this.#last?.text === text && performance.now() - this.#last.at < RECHECK) return;
    this.#last = { text, at: performance.now() };
    const written = this.#write(news, outcome).catch((error: unknown) => {
      log[hasStatus(error, 403, 404) ? 'debug' : 'warn'](`No summary was published for list: ${messageOf(error)}`);
    });
    await Promise.race([written, sleep(Math.max(0, Math.min(PATIENCE, deadline.remaining)), 0, { ref: false })]);
  }

  #newsOf(observed: Observed): News {
    const { settings, memory, now } = this.#release;
    const situation = assess(observed, settings, memory, now());
    return { summary: summarize(situation), sighting: sightingOf(situation) };
  }

  /** Observes again after each write, since another run may have changed the release and published first. */
  async #write(first: News | undefined, outcome: WatchOutcome | undefined): Promise<void> {
    const { client, settings, now } = this.#release;
    let news = first;
    for (let writes = 0; writes < MOST_WRITES; writes++) {
      const published = await readPublished(this.#release);
      const text = JSON.stringify({
        ...(news?.summary ?? published ?? { cas: [], targets: [] }),
        ...(news && { staleCertificate: staleReport(published?.staleCertificate, news.sighting) }),
        watch: outcome ? watchReport(published?.watch, outcome, now()) : published?.watch,
      });
      if (JSON.stringify(published) === text) return;
      const annotations = { [summaryKey(settings.secret)]: text };
      await client.patch(accountPath(settings), 'merge', { metadata: { annotations } });
      news &&= this.#newsOf((await observe(this.#release)).observed);
    }
  }
}
