// Flux's own helm-controller, as a plain process beside the throwaway cluster. In the place of source-controller, which
// only fetches charts, this serves local ones.
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { HELM_ENV } from './charts.ts';
import { crdOf } from './crd.ts';
import { run, start, temporaryFolder, until } from './process.ts';
import { api } from './release.ts';

const SOURCES = 'source.toolkit.fluxcd.io';
const SOURCE_KINDS = {
  helmcharts: 'HelmChart',
  gitrepositories: 'GitRepository',
  helmrepositories: 'HelmRepository',
  ocirepositories: 'OCIRepository',
  externalartifacts: 'ExternalArtifact',
};
const MERGE = 'application/merge-patch+json';
const programOf = (name) => join(process.env.PEERS, 'flux', name);

async function defineSource([plural, kind]) {
  const { metadata, spec } = crdOf(plural, SOURCES);
  const versions = [{ ...spec.versions[0], subresources: { status: {} } }];
  await api.within().create('CustomResourceDefinition', metadata.name, {
    spec: { ...spec, scope: 'Namespaced', names: { plural, kind }, versions },
  });
  await until(`${plural} to be served`, () => api.must('GET', `/apis/${SOURCES}/v1/${plural}`));
}

export class Flux {
  /** The archive of each chart, by the name that a HelmRelease gives it. */
  #charts = new Map();
  #server = createServer(({ url }, response) => response.end(this.#charts.get(decodeURIComponent(url.slice(1)))));
  #controller;
  #timer;

  async start() {
    await run('kubectl', ['apply', '--server-side', '-f', programOf('crds')]);
    await run('kubectl', ['wait', '--for=condition=Established', '-f', programOf('crds')]);
    await Promise.all(Object.entries(SOURCE_KINDS).map(defineSource));
    await once(this.#server.listen(0, '127.0.0.1'), 'listening');
    const flags = ['--metrics-addr=0', '--health-addr=0', '--requeue-dependency=1s', '--log-encoding=console'];
    this.#controller = start(programOf('helm-controller'), flags);
    this.#timer = setInterval(() => this.#offerCharts(), 500);
  }

  stop() {
    clearInterval(this.#timer);
    this.#controller?.child.kill('SIGKILL');
    this.#server.close();
  }

  async addChart(name, folder) {
    const destination = temporaryFolder();
    await run('helm4', ['package', folder, '--destination', destination], { env: HELM_ENV });
    this.#charts.set(name, readFileSync(join(destination, readdirSync(destination)[0])));
  }

  async #offerCharts() {
    for (const { metadata, spec, status } of (await api.must('GET', `/apis/${SOURCES}/v1/helmcharts`)).items) {
      const { namespace, name, generation: observedGeneration } = metadata;
      if (status?.observedGeneration === observedGeneration) continue;
      const time = new Date().toISOString();
      const artifact = {
        url: `http://127.0.0.1:${this.#server.address().port}/${encodeURIComponent(spec.chart)}`,
        digest: `sha256:${createHash('sha256').update(this.#charts.get(spec.chart)).digest('hex')}`,
        revision: '1.0.0',
        lastUpdateTime: time,
      };
      const conditions = [{ type: 'Ready', status: 'True', observedGeneration, lastTransitionTime: time }];
      const path = `/apis/${SOURCES}/v1/namespaces/${namespace}/helmcharts/${name}/status`;
      await api.send('PATCH', path, { status: { observedGeneration, artifact, conditions } }, MERGE);
    }
  }
}

export function helmRelease(namespace, name) {
  const path = `/apis/helm.toolkit.fluxcd.io/v2/namespaces/${namespace}/helmreleases/${name}`;
  const get = () => api.must('GET', path);

  /** Fails with Flux's own words, if it has given up. */
  async function untilReady() {
    const { status } = await until(`HelmRelease ${name}`, async () => {
      const release = await get();
      const { generation, annotations } = release.metadata;
      const { conditions, observedGeneration, lastHandledReconcileAt } = release.status;
      const isDone = observedGeneration === generation && !conditions.some(({ type }) => type === 'Reconciling');
      if (!isDone) throw new Error(JSON.stringify(conditions));
      return lastHandledReconcileAt === annotations?.['reconcile.fluxcd.io/requestedAt'] && release;
    });
    const ready = status.conditions.find(({ type }) => type === 'Ready');
    if (ready.status !== 'True') throw new Error(ready.message);
  }

  async function change(patch) {
    await api.must('PATCH', path, patch, MERGE);
    await untilReady();
  }

  return {
    untilReady,
    setValues: (values) => change({ spec: { values } }),
    /** As `flux reconcile` does. */
    reconcile: () => change({ metadata: { annotations: { 'reconcile.fluxcd.io/requestedAt': crypto.randomUUID() } } }),
    revision: async () => (await get()).status.history[0].version,
    async delete() {
      await api.must('DELETE', path);
      await until(`HelmRelease ${name} to go`, async () => (await api.send('GET', path)).status === 404);
    },
  };
}
