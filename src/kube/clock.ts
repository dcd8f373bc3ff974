import { SECOND } from '../lib/time.ts';

/** A `Date` header is cut to whole seconds. */
const RESOLUTION = SECOND;
/** The API servers of one cluster may differ by this much. Time is not set back for it. */
const NOISE = 2 * SECOND;
const NOTABLE_SKEW = 10 * SECOND;

/** What to add to the monotonic clock to get this machine's time. */
// eslint-disable-next-line no-restricted-properties -- the one place that reads the local clock
const localOffset = (): number => Date.now() - performance.now();

/**
 * The API server's time, which is the time by which it verifies certificates. Between its answers the monotonic
 * clock counts on, so a jump of the local clock changes nothing. Before the first answer it is the local time.
 */
export class Clock {
  /** Called when the local clock is found to be notably wrong, with how far it is ahead. */
  onSkew: (ahead: number) => void = () => undefined;
  readonly #started = performance.now();
  #offset: number | undefined;
  #isSkewed = false;

  now(): number {
    return this.#timeAt(performance.now());
  }

  /** When this clock was made, by what is known now. */
  get startedAt(): number {
    return this.#timeAt(this.#started);
  }

  /** Takes the `Date` header of an answer that has just arrived. `sentAt` is from `performance.now()`. */
  learn(header: string | undefined, sentAt: number): void {
    const date = Date.parse(header ?? '');
    if (Number.isNaN(date)) return;
    // The server read its clock at some moment between the request and the answer.
    const [least, most] = [date - performance.now(), date + RESOLUTION - sentAt];
    const [known, local] = [this.#offset, localOffset()];
    const localAgrees = local >= least - 1 && local <= most;
    if (known === undefined || known < least - NOISE || known > most + NOISE) {
      this.#offset = localAgrees ? local : least + RESOLUTION / 2;
    } else if (known < least) {
      this.#offset = localAgrees ? Math.max(local, least) : least;
    }
    this.#noteSkew(local - (this.#offset ?? local));
  }

  #noteSkew(ahead: number): void {
    const wasSkewed = this.#isSkewed;
    // A skew that hovers at the limit is reported only once.
    this.#isSkewed = Math.abs(ahead) > (wasSkewed ? NOTABLE_SKEW / 2 : NOTABLE_SKEW);
    if (this.#isSkewed && !wasSkewed) this.onSkew(ahead);
  }

  #timeAt(monotonic: number): number {
    return Math.round(monotonic + (this.#offset ?? localOffset()));
  }
}
