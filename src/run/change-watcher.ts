import { secretPath } from '../cluster/secrets/secret.ts';
import { targetPath } from '../cluster/targets/kinds.ts';
import { registrationsPath } from '../cluster/targets/registrations.ts';
import type { Client } from '../kube/client.ts';
import { watchObject, type WatchListener } from '../kube/watch.ts';
import type { Observed } from '../plan/model/observed.ts';
import { bundleSecretName } from '../plan/optional/fill-policy.ts';
import { perCertificate } from '../settings/settings.ts';
import { caRef, servingRef, type Release } from './release.ts';

/** A sleep that ends early when a watched object changes, or has changed since the last sleep. */
export class ChangeWatcher {
  readonly #release: Release;
  readonly #stop: AbortSignal;
  readonly #onWatchEnd: (() => void) | undefined;
  readonly #watches = new Map<string, { client: Client; path: string; end: AbortController }>();
  #hasChanged = false;
  #wake: (() => void) | undefined;

  /** `onWatchEnd` hears when the connection of a watch in our own cluster is over. */
  constructor(release: Release, stop: AbortSignal, onWatchEnd?: () => void) {
    this.#onWatchEnd = onWatchEnd;
    this.#release = release;
    this.#stop = stop;
    stop.addEventListener(
      'abort',
      () => {
        this.#noteChange();
      },
      { once: true },
    );
  }

  /** Watches the observed targets, and no longer those that are gone. */
  followTargets({ targets }: Pick<Observed, 'targets'>): void {
    const wanted = new Map(
      targets.filter(({ named }) => named).map(({ ref }) => [`target ${ref.cluster ?? ''} ${targetPath(ref)}`, ref]),
    );
    for (const key of this.#watches.keys()) if (key.startsWith('target ') && !wanted.has(key)) this.#end(key);
    for (const [key, ref] of wanted) this.#follow(key, this.#release.clusters.clientFor(ref.cluster), targetPath(ref));
  }

  followSources(): void {
    const { client, settings, memory } = this.#release;
    const bundleSecret = bundleSecretName(settings, memory.lastRecord);
    const { namespace, issuer, registerFrom } = settings;
    const secrets = [
      ...perCertificate(settings).map(servingRef),
      caRef(settings),
      ...[issuer.secret, bundleSecret].flatMap((name) => (name ? [{ namespace, name }] : [])),
    ];
    const paths = [...secrets.map(secretPath), ...(registerFrom ? [registrationsPath(namespace, registerFrom)] : [])];
    for (const path of paths) this.#follow(path, client, path);
  }

  /** True when it was cut short. */
  async sleepUntil(time: number): Promise<boolean> {
    if (!this.#hasChanged && !this.#stop.aborted) {
      let timer: NodeJS.Timeout | undefined;
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
        timer = setTimeout(resolve, Math.max(0, time - this.#release.now()));
      });
      clearTimeout(timer);
    }
    const hasChanged = this.#hasChanged;
    this.#hasChanged = false;
    return hasChanged;
  }

  /** Ends the sleep, and opens the watches of our own cluster anew: an outage may have left them dead without a sign. */
  restart(): void {
    for (const [key, { client, path }] of [...this.#watches]) {
      if (client !== this.#release.client) continue;
      this.#end(key);
      this.#follow(key, client, path);
    }
    this.#noteChange();
  }

  close(): void {
    for (const key of this.#watches.keys()) this.#end(key);
  }

  #noteChange(): void {
    this.#hasChanged = true;
    this.#wake?.();
  }

  #end(key: string): void {
    this.#watches.get(key)?.end.abort();
    this.#watches.delete(key);
  }

  #follow(key: string, client: Client | undefined, path: string): void {
    if (this.#watches.get(key)?.client === client) return;
    this.#end(key);
    if (!client) return;
    const end = new AbortController();
    this.#watches.set(key, { client, path, end });
    const { log, client: local } = this.#release;
    const listener: WatchListener = {
      onChange: () => this.#noteChange(),
      onEnd: () => {
        if (client === local) this.#onWatchEnd?.();
      },
      onBroken: (message) => log.warn(`The watch on ${path} broke, and is started again: ${message}`),
      onMended: () => log.info(`The watch on ${path} works again.`),
    };
    void watchObject(client, path, listener, end.signal);
  }
}
