import type { IncomingMessage } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../lib/errors.ts';
import { formatDuration, MINUTE, SECOND } from '../lib/time.ts';
import { METADATA_ONLY, type Client } from './client.ts';
import { refusalError } from './errors.ts';
import { withQuery } from './objects.ts';
import { readBody } from './transport.ts';

export interface WatchListener {
  onChange(): void;
  /** The connection is over, for whatever cause. */
  onEnd(): void;
  /** Called for the first failure, and not again until `onMended`. */
  onBroken(message: string): void;
  onMended(): void;
}

const SERVER_TIMEOUT = 5 * MINUTE;
const LONGEST_PAUSE = 5 * SECOND;

function watchUrl(path: string): string {
  const split = path.lastIndexOf('/');
  // With this selector RBAC can name the object, even before it exists.
  const fieldSelector = `metadata.name=${decodeURIComponent(path.slice(split + 1))}`;
  return withQuery(path.slice(0, split), {
    watch: 'true',
    fieldSelector,
    // From the server's cache as it is. Asked for the latest state, it may end the watch when that cache is behind.
    resourceVersion: '0',
    timeoutSeconds: String(SERVER_TIMEOUT / SECOND),
  });
}

async function stream(
  client: Client,
  path: string,
  stop: AbortSignal,
  onOpen: (response: IncomingMessage) => void,
): Promise<void> {
  const { transport } = client;
  const { requestTimeout } = client.options;
  const credentials = await client.logIn();
  const silence = new AbortController();
  const giveUpAfter = (time: number): NodeJS.Timeout =>
    setTimeout(() => silence.abort(new Error(`no answer in ${formatDuration(time)}`)), time);
  let timer = giveUpAfter(requestTimeout);
  try {
    const signal = AbortSignal.any([stop, silence.signal]);
    const headers = { Accept: METADATA_ONLY };
    const response = await transport.send({ method: 'GET', path: watchUrl(path), headers, signal, credentials });
    if (response.statusCode === 401) transport.credentials.refused(credentials);
    if (response.statusCode !== 200)
      throw refusalError('WATCH', path, response.statusCode ?? 0, await readBody(response));
    clearTimeout(timer);
    // Our own timeout ends a connection that died in silence.
    timer = giveUpAfter(SERVER_TIMEOUT + requestTimeout);
    onOpen(response);
    await new Promise((resolve, reject) => response.on('close', resolve).on('error', reject));
  } catch (error) {
    throw silence.signal.aborted ? silence.signal.reason : error;
  } finally {
    clearTimeout(timer);
  }
}

/**
 * Reports that the object at `path` may have changed, until `stop`. Events are only a hint to observe again, so
 * there is no position to lose: after a 410 or a restart it starts afresh, and reports that as a change.
 */
export async function watchObject(
  client: Client,
  path: string,
  listener: WatchListener,
  stop: AbortSignal,
): Promise<void> {
  let pause = 0;
  let isBroken = false;
  const isStopped = (): boolean => stop.aborted;
  const onOpen = (response: IncomingMessage): void => {
    if (isBroken) listener.onMended();
    isBroken = false;
    listener.onChange();
    response.on('data', () => listener.onChange());
  };
  const onError = (error: unknown): void => {
    if (!isStopped() && !isBroken) listener.onBroken(messageOf(error));
    isBroken = true;
  };
  while (!isStopped()) {
    const started = performance.now();
    await stream(client, path, stop, onOpen).catch(onError);
    if (!isStopped()) listener.onEnd();
    pause = performance.now() - started > LONGEST_PAUSE ? 0 : Math.min(2 * pause + 100, LONGEST_PAUSE);
    await sleep(pause, undefined, { signal: stop }).catch(() => undefined);
  }
}
