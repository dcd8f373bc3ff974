// What a run by hand may do with the person's rights. Its settings and the record come from whoever can write in the
// release's namespace, so the run goes only where the person's own flags lead, or where that writer could go anyway.
import { KINDS, TARGET_KINDS } from '../../cluster/targets/kinds.ts';
import type { Client } from '../../kube/client.ts';
import { ApiError, unlessForbidden } from '../../kube/errors.ts';
import { isRead, resourceName, rightName, type Resource, type Right } from '../../kube/rights.ts';
import { OverreachError } from '../../lib/errors.ts';
import { someOf, unique } from '../../lib/lists.ts';
import { SECOND } from '../../lib/time.ts';
import { takingTurns } from '../../lib/turns.ts';
import type { Observed, Target } from '../../plan/model/observed.ts';
import { ourEntries } from '../../plan/targets/ownership.ts';
import { targetName } from '../../settings/names.ts';
import { isAllowed, MOST_REVIEWS } from '../../settings/release/review.ts';
import { runnerName, type Runner } from '../../settings/release/runners.ts';
import type { Settings } from '../../settings/settings.ts';
import { flagText, reachOf, registeredIn, targetFlag, targetNeed, type Need } from './reach.ts';
import { isEvidentlyOurs } from './remembered.ts';

export interface MandateSources {
  /** With the person's rights. */
  client: Client;
  settings: Settings;
  /** The one that the settings come from. */
  runner: Runner | undefined;
  /** The person's flags, as `reachOf` writes them. */
  typed: string[];
}

/** Any run by hand records Events and nudges pods, whatever its settings, and only a typed flag deletes a Job. */
const NEVER_INHERITED = ['events', 'pods', 'jobs'];

const isTarget = ({ resource }: Resource): boolean => TARGET_KINDS.some((kind) => KINDS[kind].resource === resource);

export class Mandate {
  /** Asks the person. It is unset once the run has begun. */
  confirm: ((question: string) => Promise<boolean>) | undefined;
  readonly #client: Client;
  readonly #settings: Settings;
  readonly #runner: Runner | undefined;
  /** The flags that the person has typed or confirmed. */
  readonly #vouched: Set<string>;
  /** The objects that need no review, by `resourceName`. */
  readonly #open = new Set<string>();
  /** The entries that have shown themselves to be ours. A wiped caBundle does not undo that. */
  readonly #evident = new Set<string>();
  readonly #reviews = new Map<string, boolean | undefined>();
  readonly #inTurn = takingTurns(MOST_REVIEWS, SECOND);

  constructor({ client, settings, runner, typed }: MandateSources) {
    this.#client = client;
    this.#settings = settings;
    this.#runner = runner;
    this.#vouched = new Set(typed);
    this.#openVouched(reachOf(settings));
  }

  /** Judges each write and each read of a Secret as it is sent, so what `check` was not told of is stopped too. */
  readonly gate = async (right: Right): Promise<void> => {
    const { verb, resource, namespace } = right;
    if (isRead(verb) && resource !== 'secrets') return;
    if (NEVER_INHERITED.includes(resource) && namespace === this.#settings.namespace) return;
    if (this.#open.has(resourceName(right))) return;
    // Whoever may overwrite a Secret loses nothing by our creating or deleting it.
    const asked = resource === 'secrets' && !isRead(verb) ? { ...right, verb: 'update' } : right;
    const isWithin = await this.#isWithin(asked);
    if (isWithin) return;
    const needs = reachOf(this.#settings).filter((need) => resourceName(need.resource) === resourceName(right));
    const flags = this.#untyped(needs).join(' ') || 'the flag that names it';
    const why = isWithin === false ? this.#whyDenied([asked]) : this.#whyUnknown();
    throw new ApiError(
      403,
      `Your rights are not used to ${rightName(right)}, since ${why}. To use them, give ${flags}.`,
    );
  };

  /** Throws unless someone answers for each of these. */
  async check(needs: Need[]): Promise<void> {
    const judged = await Promise.all(
      needs
        .filter((need) => this.#untyped([need]).length > 0)
        .flatMap((need) => need.verbs.map((verb) => ({ need, right: { ...need.resource, verb } })))
        .map(async (each) => ({ ...each, isWithin: await this.#isWithin(each.right) })),
    );
    // The chart gives no right on an account of the user's. The gate then leaves the summary out, as the Jobs do.
    const isOwnSummary = ({ resource, name }: Right): boolean =>
      resource === 'serviceaccounts' && name === this.#runner?.account;
    const denied = judged.filter(({ right, isWithin }) => isWithin === false && !isOwnSummary(right));
    if (denied.length > 0) {
      const flags = this.#untyped(denied.map(({ need }) => need)).join(' ');
      throw new OverreachError(
        `Stopped, since ${this.#whyDenied(denied.map(({ right }) => right))}. Whoever wrote its flags or the record in ` +
          `Secret ${this.#settings.caSecret} would get that done with your rights. If the account has lost its ` +
          `roles, upgrade the release to restore them. Or, if you have checked that these are the release's own, add: ${flags}`,
      );
    }
    // Without a runner, a target speaks for itself once it has been read.
    const unknown = judged.filter(
      ({ right, isWithin }) => isWithin === undefined && (this.#runner ?? !isTarget(right)),
    );
    await this.#haveConfirmed(this.#untyped(unknown.map(({ need }) => need)));
    this.#openVouched(needs);
  }

  /** The record and the ConfigMap may change during a run, so each observation is checked before it is acted on. */
  async checkObserved(observed: Observed, now: number): Promise<void> {
    await this.check(reachOf(this.#settings, { record: observed.record, registered: registeredIn(observed.targets) }));
    if (!this.#runner) await this.#checkRemembered(observed, now);
  }

  async #checkRemembered(observed: Observed, now: number): Promise<void> {
    const isTyped = ({ named, registration, ref }: Target): boolean =>
      named && (!!registration || !!ref.cluster || this.#vouched.has(targetFlag(ref)));
    const remembered = observed.targets.filter((target) => target.state === 'present').filter((each) => !isTyped(each));
    const flags: string[] = [];
    for (const target of remembered) {
      for (const entry of ourEntries(target, this.#settings, observed)) {
        const key = `${targetName(target.ref)} ${entry.host}`;
        if (isEvidentlyOurs({ target, entry }, this.#settings, observed, now)) this.#evident.add(key);
        if (this.#evident.has(key)) continue;
        const host = entry.host.includes(':') ? `[${entry.host}]` : entry.host;
        flags.push(
          targetFlag(target.ref, target.ref.cluster !== undefined),
          entry.service ? flagText('dns-name', host) : flagText('url', `https://${host}`),
        );
      }
    }
    await this.#haveConfirmed(unique(flags).filter((flag) => !this.#vouched.has(flag)));
    for (const { ref } of remembered) if (!ref.cluster) this.#open.add(resourceName(targetNeed(ref).resource));
  }

  /** Whether the writer of the settings could do this anyway. Undefined when that cannot be told. */
  async #isWithin(right: Right): Promise<boolean | undefined> {
    const runner = this.#runner;
    if (!runner) return right.namespace === this.#settings.namespace || undefined;
    const key = rightName(right);
    if (!this.#reviews.has(key))
      this.#reviews.set(key, await this.#inTurn(() => isAllowed(this.#client, runner, right).catch(unlessForbidden)));
    return this.#reviews.get(key);
  }

  async #haveConfirmed(flags: string[]): Promise<void> {
    if (flags.length === 0) return;
    const list = flags.join(' ');
    const why = `This run would inherit ${list}, and ${this.#whyUnknown()}.`;
    if (!(await this.confirm?.(`${why} Use your rights for them?`)))
      throw new OverreachError(`${why} If they are the release's own, add those flags, or --yes.`);
    for (const flag of flags) this.#vouched.add(flag);
  }

  #untyped(needs: Need[]): string[] {
    return unique(needs.flatMap(({ flags }) => flags)).filter((flag) => !this.#vouched.has(flag));
  }

  #openVouched(needs: Need[]): void {
    for (const need of needs) if (this.#untyped([need]).length === 0) this.#open.add(resourceName(need.resource));
  }

  get #account(): string {
    return this.#runner ? `ServiceAccount ${this.#runner.account} of ${runnerName(this.#runner)}` : '';
  }

  #whyDenied(rights: Right[]): string {
    return `${this.#account} may not ${someOf(unique(rights.map(rightName)))}`;
  }

  #whyUnknown(): string {
    const { namespace, caSecret } = this.#settings;
    return this.#runner
      ? `you may not create SubjectAccessReviews, to ask whether ${this.#account} may go there itself`
      : `only the record in Secret ${namespace}/${caSecret} leads there, which others may have written`;
  }
}
