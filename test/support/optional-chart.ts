// A chart in which webhook-certs is one option among others, installed by a real Helm on the shared API server.
// No pod runs there, so the release has no hooks, and its watch and its webhook's server are local processes.
import assert from 'node:assert/strict';
import { loadAll } from 'js-yaml';
import { decode, pathOf, VALIDATING } from './api.ts';
import { HELM_ENV, parentChart, valuesFlags } from './charts.ts';
import { asItsPod } from './installed.ts';
import { startLoopbackPod } from './loopback-pod.ts';
import { tryAdmission, withoutRefusals } from './probe.ts';
import { attempt, MAIN, randomName, run, start, until, untilTime } from './process.ts';
import { sharedApi } from './subject.ts';

const CHART = parentChart('test/fixtures/switching');

export const ours = (more = {}) => ({
  source: 'include',
  certs: { hooks: { enabled: false, waitForWebhook: false }, ca: { settle: '1s' }, ...more },
});

export class OptionalChart {
  api = sharedApi;
  name = randomName('o');
  kubeconfig = sharedApi.kubeconfig;
  secretName = `${this.name}-tls`;
  probeNamespace = `${this.name}-probe`;
  objects = sharedApi.within(this.name);
  chart = CHART;

  static async install(helmProgram, values = {}, chart = CHART) {
    const release = Object.assign(new OptionalChart(), { helmProgram, chart });
    for (const name of [release.name, release.probeNamespace]) await release.objects.create('Namespace', name);
    release.pod = await startLoopbackPod(release, release.name, release.secretName);
    await release.helm(['install', release.name, chart, ...release.flagsFor(values)]);
    return release;
  }

  flagsFor = (values) => valuesFlags({ hasServer: false }, values);

  helm(args, runner = run) {
    return runner(this.helmProgram, [...args, '-n', this.name, '--kubeconfig', this.kubeconfig], { env: HELM_ENV });
  }

  upgrade = (values = {}, flags = [], runner = run) =>
    this.helm(['upgrade', this.name, this.chart, ...this.flagsFor(values), ...flags], runner);

  /** The manifests of an upgrade, as docs/switching.md renders them. */
  async template(values) {
    const flags = ['--is-upgrade', '--dry-run=server', ...this.flagsFor(values)];
    return (await this.helm(['template', this.name, this.chart, ...flags])).stdout;
  }

  manifestOf = async (revision) => (await this.helm(['get', 'manifest', this.name, `--revision=${revision}`])).stdout;

  /** The Secret's data that a revision renders, be it as a hook. */
  async renderedBy(revision) {
    const { stdout } = await this.helm(['get', 'hooks', this.name, `--revision=${revision}`]);
    return loadAll(`${await this.manifestOf(revision)}\n${stdout}`).find((each) => each?.kind === 'Secret').data;
  }

  start(words, input?, main = MAIN) {
    const options = { input, env: { KUBECONFIG: this.kubeconfig } };
    return start(process.execPath, [main, words[0], this.name, ...words.slice(1), '-n', this.name], options);
  }

  /** Runs a command on this release, and checks its exit code. */
  async cli(words, { input, code = 0, main } = {}) {
    const result = await this.start(words, input, main).done;
    assert.equal(result.code, code, result.output);
    assert.doesNotMatch(result.output, /PRIVATE KEY|LS0tLS1CRUdJTi/);
    return result;
  }

  /** With its pod's arguments and rights. Helm cannot end it, so it outlasts any upgrade, which is the worst case. */
  async startWatch(t, main = MAIN) {
    const [deployment] = await this.objects.list('Deployment');
    const { args, kubeconfig } = await asItsPod(this, deployment);
    // Writes are dated in whole seconds. A process starts sooner than a pod, and would take Helm's last for a later one.
    for (const { time } of (await this.secret())?.metadata.managedFields ?? [])
      await untilTime(Date.parse(time) + 1000);
    const anyPort = args.map((arg) => arg.replace(/^--metrics-port=.*/, '--metrics-port=0'));
    const running = start(process.execPath, [main, ...anyPort], { env: { KUBECONFIG: kubeconfig } });
    // As the Deployment controller would.
    const scaler = setInterval(async () => {
      const live = await this.objects.get('Deployment', deployment.metadata.name);
      if (live?.spec.replicas === 0) running.child.kill('SIGKILL');
    }, 300);
    t.after(() => {
      clearInterval(scaler);
      running.child.kill('SIGKILL');
    });
    await until('watch to have made a pass', async () =>
      (await this.objects.list('ServiceAccount')).some(({ metadata }) =>
        JSON.stringify(metadata.annotations).includes('succeededAt'),
      ),
    );
    await this.untilAdmitted();
    return running;
  }

  /** Runs the command that `leave` has printed, as it is. */
  follow({ stdout }) {
    const [program, ...args] = stdout.trim().split(' ');
    assert.deepEqual([program, args[0]], ['helm', 'rollback']);
    return this.helm(args);
  }

  /** As the Job controller would. */
  async completeJob(name) {
    const time = new Date().toISOString().replace(/\.\d+/, '');
    const conditions = ['SuccessCriteriaMet', 'Complete'].map((type) => ({ type, status: 'True' }));
    const status = { conditions, succeeded: 1, startTime: time, completionTime: time };
    await this.api.must(
      'PATCH',
      `${pathOf('Job', this.name, name)}/status`,
      { status },
      'application/merge-patch+json',
    );
  }

  secret = () => this.objects.get('Secret', this.secretName);
  caSecret = () => this.objects.get('Secret', `${this.secretName}-ca`);
  target = () => this.objects.get(VALIDATING, this.name);
  bundle = async () => decode((await this.target()).webhooks[0].clientConfig.caBundle);
  tryRollback = (revision) => this.helm(['rollback', this.name, String(revision)], attempt);
  withoutRefusals = (t, action) => withoutRefusals(t, this.api, this.probeNamespace, action);

  untilAdmitted() {
    const isAdmitted = async () =>
      !assert.deepEqual(await tryAdmission(this.api, this.probeNamespace), { outcome: 'admitted' });
    return until('an admitted request', isAdmitted, { limit: 60_000 });
  }

  /** The names of the objects that our chart has rendered, and of the CA Secret. */
  async ourObjects() {
    const kinds = [
      'CronJob',
      'Deployment',
      'ServiceAccount',
      'Role',
      'RoleBinding',
      'ClusterRole',
      'ClusterRoleBinding',
    ];
    const lists = await Promise.all(
      kinds.map((kind) => this.objects.list(kind, `app.kubernetes.io/instance=${this.name}`)),
    );
    return [...lists.flat(), (await this.caSecret()) ?? []].flat().map(({ metadata }) => metadata.name);
  }

  /** All that a command could change. */
  state = () =>
    Promise.all([...['Secret', 'CronJob', 'Deployment'].map((kind) => this.objects.list(kind)), this.target()]);
}
