// One of the example Applications, with a git repository of its own that holds the chart and the examples.
import assert from 'node:assert/strict';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { load } from 'js-yaml';
import { example, IMAGE, render } from './charts.ts';
import { api, SERVES_FILL } from './release.ts';
import { ROOT, run, temporaryFolder, until } from './process.ts';

const GIT_ENV = { GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_SYSTEM: '/dev/null' };
const AUTHOR = ['-c', 'user.name=Tests', '-c', 'user.email=tests@example.com'];
const VALUES = 'examples/values/gitops.yaml';
const PATIENCE = { limit: 400_000, every: 200 };

/** The time alone tells only whole seconds. */
const identityOf = (state) => JSON.stringify([state?.startedAt, state?.operation]);

export class Application {
  #repository = temporaryFolder();
  #release;
  #path;

  /** It has the name and the namespace of `release`. */
  constructor(argo, release, file = 'application.yaml') {
    this.#release = release;
    this.#path = argo.pathOf('applications');
    for (const folder of ['chart', 'examples']) this.copy(folder);
    this.manifest = load(this.read(join('examples', 'argo-cd', file)));
    Object.assign(this.manifest.metadata, { name: release.name, namespace: argo.namespace });
    const { source, destination } = this.manifest.spec;
    source.repoURL = `file://${this.#repository}`;
    destination.namespace = release.name;
    if (source.helm) source.helm.valuesObject.image = IMAGE;
  }

  copy = (from, to = from) =>
    cpSync(join(ROOT, from), join(this.#repository, to), { recursive: true, dereference: true });
  read = (file) => readFileSync(join(this.#repository, file), 'utf8');
  write = (file, text) => writeFileSync(join(this.#repository, file), text);

  /** Each top-level key replaces the example's. */
  writeValues(values = {}) {
    const all = Object.assign(example('gitops'), ...this.#release.baseValues, values);
    this.write(VALUES, JSON.stringify(all));
  }

  /** What Argo CD renders of the chart on this cluster. */
  render() {
    const { name } = this.#release;
    const flags = SERVES_FILL ? ['--api-versions', 'admissionregistration.k8s.io/v1/MutatingAdmissionPolicy'] : [];
    return render(join(this.#repository, VALUES), { helm: 'helm3', release: name, namespace: name, flags });
  }

  async #commit() {
    const git = (...args) => run('git', [...AUTHOR, ...args], { cwd: this.#repository, env: GIT_ENV });
    await git('init');
    await git('add', '--all');
    await git('commit', '--message', 'Change');
    return (await git('rev-parse', 'HEAD')).stdout.trim();
  }

  get = () => api.must('GET', `${this.#path}/${this.#release.name}`);
  patch = (patch) => api.must('PATCH', `${this.#path}/${this.#release.name}`, patch, 'application/merge-patch+json');

  /** Runs `trigger`, and returns the state in which the first try of the next operation has ended. */
  async operationAfter(trigger) {
    const last = await api.send('GET', `${this.#path}/${this.#release.name}`);
    await trigger();
    let state;
    const hasEnded = async () => {
      const { operation, status } = await this.get();
      state = status?.operationState ?? status;
      const isNew = identityOf(state) !== identityOf(last.body.status?.operationState);
      return isNew && (state.retryCount || (!operation && state.finishedAt));
    };
    await until('a sync to end', hasEnded, PATIENCE).catch((error) => {
      throw new Error(`${error.message}: ${JSON.stringify(state)}`);
    });
    return state;
  }

  /** Argo CD tries a failed sync again, which must not hide the failure. */
  async syncedAfter(trigger) {
    const state = await this.operationAfter(trigger);
    assert.deepEqual([state.phase, state.retryCount ?? 0], ['Succeeded', 0], JSON.stringify(state));
    return state;
  }

  create = async () => {
    await this.#commit();
    await api.must('POST', this.#path, this.manifest);
  };

  /** The refresh stands for a git host's notification. Without it, Argo CD looks every three minutes. */
  push = async () => {
    await this.#commit();
    await this.patch({ metadata: { annotations: { 'argocd.argoproj.io/refresh': 'normal' } } });
  };

  /** As the Sync button does. */
  sync(options = []) {
    const syncOptions = [...this.manifest.spec.syncPolicy.syncOptions, ...options];
    return this.syncedAfter(() => this.patch({ operation: { sync: { syncOptions } } }));
  }

  /** Has Argo CD compare again, and returns the status. */
  async refresh() {
    await this.patch({ metadata: { annotations: { 'argocd.argoproj.io/refresh': 'normal' } } });
    const hasRefreshed = async () => !(await this.get()).metadata.annotations?.['argocd.argoproj.io/refresh'];
    await until('a refresh', hasRefreshed, PATIENCE);
    return (await this.get()).status;
  }

  untilGreen() {
    return until('the Application to be synced and healthy', async () => {
      const { sync, health } = await this.refresh();
      assert.deepEqual([sync.status, health.status], ['Synced', 'Healthy']);
      return true;
    });
  }

  async delete() {
    const path = `${this.#path}/${this.#release.name}`;
    await api.must('DELETE', path);
    await until('the Application to go', async () => (await api.send('GET', path)).status === 404, PATIENCE);
  }
}
