import { SECOND } from '../../../lib/time.ts';
import { ApiError } from '../../errors.ts';

/** What a login gives. */
export interface Identity {
  token?: string;
  cert?: string;
  key?: string;
  /** By this machine's clock, as in kubectl. */
  expiresAt?: number;
}

/** A way to get credentials that are not simply written in the kubeconfig. */
export interface Provider {
  /** Ends the sentence "Timed out while waiting for…". */
  name: string;
  fetch(): Promise<Identity>;
  /** Asking again may mend a 401. */
  renewsOnRefusal?: boolean;
}

/** There are no credentials to send. To callers that is a 401: no retry helps, and no Event can be recorded. */
export class LoginError extends ApiError {
  constructor(message: string) {
    super(401, message);
  }
}

/** A person who has just failed to log in is not asked again for each request of the same run. */
const PAUSE_AFTER_FAILURE = 30 * SECOND;

// eslint-disable-next-line no-restricted-properties -- the API server's time is not known before a login
export const hasExpired = ({ expiresAt = Infinity }: Identity): boolean => Date.now() > expiresAt;

/** Keeps a provider's answer until it expires or is refused. Requests that wait at one time share one login. */
export class Login {
  readonly provider: Provider;
  #identity: Identity | undefined;
  #pending: Promise<Identity> | undefined;
  #failure: { error: unknown; until: number } | undefined;
  #mayRenewAt = 0;

  constructor(provider: Provider) {
    this.provider = provider;
  }

  async get(): Promise<Identity> {
    if (this.#identity && !hasExpired(this.#identity)) return this.#identity;
    if (this.#failure && performance.now() < this.#failure.until) throw this.#failure.error;
    return (this.#pending ??= this.#fetch().finally(() => (this.#pending = undefined)));
  }

  accepted(identity: Identity): void {
    if (identity === this.#identity) this.#mayRenewAt = 0;
  }

  /** True if the next `get` gives other credentials, which are worth a try. */
  refused(identity: Identity): boolean {
    if (!this.provider.renewsOnRefusal) return false;
    if (identity !== this.#identity) return true;
    if (performance.now() < this.#mayRenewAt) return false;
    this.#identity = undefined;
    this.#mayRenewAt = Infinity;
    return true;
  }

  async #fetch(): Promise<Identity> {
    try {
      this.#identity = await this.provider.fetch();
      if (this.#mayRenewAt === Infinity) this.#mayRenewAt = performance.now() + PAUSE_AFTER_FAILURE;
      return this.#identity;
    } catch (error) {
      this.#failure = { error, until: performance.now() + PAUSE_AFTER_FAILURE };
      throw error;
    }
  }
}
