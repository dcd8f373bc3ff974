import { createPageServer, drain, healthPage, listen, type Page } from '../../serve/http.ts';
import { RELEASE_FLAGS } from '../../settings/flags.ts';
import { SECOND } from '../../time.ts';
import { EXIT, untilStopped, type Command } from '../command.ts';
import { connect, releaseFrom } from '../open.ts';

/** A pass that hangs on an API server is abandoned after this; any write is safe to be cut off. */
const STOP_PATIENCE = 3 * SECOND;

const trustPage = (whyNot: string | undefined): Page =>
  whyNot === undefined ? healthPage(true) : { ...healthPage(false), body: `${whyNot}\n` };

export const watch: Command = {
  name: 'watch',
  summary: 'Stay running: repair each caBundle at once, renew on time, and serve metrics',
  writes: true,
  flags: {
    ...RELEASE_FLAGS,
    'metrics-port': { describe: 'Port for /metrics, /healthz and /readyz', type: 'string', default: '8080' },
    'ready-when-trusted': {
      describe: 'Take the place of the hooks: /readyz passes only while every caBundle trusts the certificate',
      type: 'boolean',
      default: false,
    },
  },
  async run(invocation) {
    const { flags, log, stop } = invocation;
    const wantedPort = flags.port('metrics-port');
    const connection = connect(invocation, { staysRunning: true });
    // On demand, so that the other commands do not pay for the metrics library.
    const { WatchLoop } = await import('../../reconcile/watch/loop.ts');
    const loop = new WatchLoop(log);
    const { registry } = loop.metrics;
    const server = createPageServer({
      '/healthz': () => healthPage(loop.isLive),
      '/readyz': () => (connection.own.replacesHooks ? trustPage(loop.readiness.whyNot) : healthPage(loop.isReady)),
      '/metrics': async () => ({ status: 200, body: await registry.metrics(), type: registry.contentType }),
    });
    log.info('Watching.', { port: await listen(server, wantedPort) });
    const outOfPatience = untilStopped(stop).then(() => new Promise((resolve) => setTimeout(resolve, STOP_PATIENCE)));
    await Promise.race([loop.run(() => releaseFrom(invocation, connection), stop), outOfPatience]);
    await drain(server, 0);
    log.info('Stopped.');
    return EXIT.ok;
  },
};
