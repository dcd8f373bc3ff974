import { setTimeout as sleep } from 'node:timers/promises';
import { SECOND } from '../../lib/time.ts';
import type { Release } from '../../run/release.ts';
import { WatchLoop } from '../../run/watch/loop.ts';
import { WATCH_FLAGS } from '../../settings/flags.ts';
import { objectName } from '../../settings/reader.ts';
import { checkFlags, findReleases } from '../../settings/release/find.ts';
import { readRole } from '../../settings/role.ts';
import { EXIT, untilStopped, type Command } from '../command.ts';
import { YES_FLAG } from '../confirm.ts';
import { openToWrite } from '../open-release.ts';
import { createPageServer, drain, healthPage, listen, type Page } from '../serve/http.ts';

/** A pass that hangs on an API server is abandoned after this; any write is safe to be cut off. */
const STOP_PATIENCE = 3 * SECOND;

const trustPage = (whyNot: string | undefined): Page =>
  whyNot === undefined ? healthPage(true) : { ...healthPage(false), body: `${whyNot}\n` };

export const watch: Command = {
  name: 'watch',
  summary: 'Stay running: repair each caBundle at once, renew on time, and serve metrics',
  flags: { ...WATCH_FLAGS, ...YES_FLAG },
  shows: ['service'],
  examples: [['-n my-namespace --secret my-tls', 'Keep a release in order until Ctrl-C']],
  staysRunning: true,
  async run(invocation) {
    const { flags, log, stop, connect } = invocation;
    const wantedPort = flags.port('metrics-port');
    // The loop tries again after any failure, so wrong input is refused before it starts.
    flags.required('secret', objectName);
    checkFlags(flags);
    connect();

    const loop = new WatchLoop(log);
    const { registry } = loop.metrics;
    const { replacesHooks } = readRole(flags);
    const server = createPageServer({
      '/healthz': () => healthPage(loop.isLive),
      '/readyz': () => (replacesHooks ? trustPage(loop.readiness.whyNot) : healthPage(loop.isReady)),
      '/metrics': async () => ({ status: 200, body: await registry.metrics(), type: registry.contentType }),
    });
    log.info('Watching.', { port: await listen(server, wantedPort, 'watch.port (--metrics-port)') });

    let given = flags;
    const open = async (): Promise<Release> => {
      const [found] = await findReleases(invocation);
      const release = await openToWrite({ ...invocation, flags: given }, found);
      // --yes answers for the settings of now, not for what someone makes of them later.
      given = flags.with({ ...flags.given, yes: false });
      return release;
    };
    const outOfPatience = untilStopped(stop).then(() => sleep(STOP_PATIENCE));
    await Promise.race([loop.run(open, stop), outOfPatience]);
    await drain(server, 0);
    log.info('Stopped.');
    return EXIT.ok;
  },
};
