// A chart that can get its certificate from genCA, lookup, certgen, cert-manager or our include.
import assert from 'node:assert/strict';
import { IMAGE, IMAGE_NAME, parentChart } from './charts.ts';
import { postRenderer } from './convert.ts';
import { startProbe } from './probe.ts';
import { attempt, MAIN, run, until } from './process.ts';
import { api, distantCronJob, Release } from './release.ts';

export const withUs = (more = {}) => ({
  source: 'include',
  certs: { image: IMAGE, cronJob: distantCronJob(), ...more },
});

export const converting = (helm) =>
  postRenderer(helm, ['--set=jobs.linger=0s', `--set=image.registry=${IMAGE.registry},image.tag=${IMAGE.tag}`]);

export const rollingBack = (helm) => (helm === 'helm3' ? '--atomic' : '--rollback-on-failure');

export class Switching extends Release {
  static async install(test, helm, values = {}) {
    const release = Object.setPrototypeOf(await Release.create(test, helm), Switching.prototype);
    release.chart = parentChart('test/fixtures/switching');
    release.baseValues = [{ image: IMAGE_NAME }];
    await release.install(values, values.source === 'certgen' ? [] : ['--wait']);
    if (values.source !== 'certgen') await release.untilOutcome('admitted');
    return release;
  }

  /** Keeps every revision, since the tests go back to the first. */
  helm(args, runner) {
    const keepsAll = ['upgrade', 'rollback'].includes(args[0]) ? ['--history-max=0'] : [];
    return super.helm([...args, ...keepsAll], runner);
  }

  /** Pods come and go, and Helm's records are its own. */
  async lasting() {
    return (await this.leftovers()).filter((each) => !/^(Pod|EndpointSlice)\/|sh\.helm\./.test(each));
  }

  async state() {
    const { data } = await this.secret();
    return [data['tls.crt'], data['tls.key'], await this.bundle(), await this.served()];
  }

  async manifestOf(revision) {
    return (await this.helm(['get', 'manifest', this.name, `--revision=${revision}`])).stdout;
  }

  leave(flags, input?, runner = run) {
    return runner(process.execPath, [MAIN, 'leave', this.name, '-n', this.name, ...flags], { input });
  }

  /** Runs the command that `leave` has printed, as it is. */
  follow({ stdout }) {
    const [program, ...args] = stdout.trim().split(' ');
    assert.deepEqual([program, args[0]], ['helm', 'rollback']);
    return this.helm(args);
  }

  tryRollback(revision) {
    return this.helm(['rollback', this.name, String(revision)], attempt);
  }

  untilOnlyLeft(objects) {
    return until('our objects to go', async () => !assert.deepEqual(await this.lasting(), objects), { every: 500 });
  }

  /** Client-side apply erases the bundle at the switch. Only that may refuse requests, and only until a Job runs. */
  async withAtMostTheGap(test, isClientSide, action) {
    if (!isClientSide) return this.withoutRefusals(test, action);
    const probe = startProbe(api, this.probeNamespace);
    await action().catch(async (error) => {
      await probe.stop();
      throw error;
    });
    const { refused, admitted } = await probe.finish();
    test.diagnostic(`${admitted.length} admitted, ${refused.length} refused`);
    const inGap = ({ at }) => at > refused[0].at + 500 && at < refused.at(-1).at - 500;
    assert.deepEqual(admitted.filter(inGap), [], 'requests were refused twice');
    for (const { message } of refused) assert.match(message, /unknown authority/);
  }

  /** Replaces the certificate under a CA of ours, and drops the CA that Helm rendered. It needs an overlap of 0s. */
  async rotateAway() {
    const old = await this.bundle();
    await this.cli(['rotate', '--ca', '--nudge']);
    await until(
      'the old CA to go',
      async () => (await this.cli(['reconcile'])) && !(await this.bundle()).includes(old),
    );
  }
}
