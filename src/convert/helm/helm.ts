// Runs `helm template` in a temporary folder, with nothing of the user's Helm or cluster in reach.
import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { codeOf, InputError, messageOf } from '../../lib/errors.ts';
import { jsonAsYaml } from '../../lib/yaml/json.ts';
import { parseTree } from '../../lib/yaml/tree.ts';
import { asMap, asText, dig, toValue, type ValueMap } from '../../lib/yaml/value.ts';
import type { GivenFile } from '../added.ts';
import type { Leaf } from '../cert-manager/issuers.ts';
import { releaseName } from '../names.ts';
import type { ChartRelease } from '../replacement.ts';
import { chartFiles, type ChartFiles } from './chart-files.ts';

/** One --set: for every Certificate, or for the one that it names. */
export interface Setting {
  certificate: string | undefined;
  text: string;
}

/** The user's --values files and --set flags. */
export interface Overrides {
  files: GivenFile[];
  settings: Setting[];
}

/** Helm checks the chart's kubeVersion against this. Its own default depends on how it was built. */
const KUBE_VERSION = '1.36.0';

/**
 * A chart that prints its values, so that they are merged and --set is read exactly as Helm does it. In base64, since
 * toYaml and Helm itself change some text.
 */
const ECHO_CHART: ChartFiles = {
  'Chart.yaml': '{ apiVersion: v2, name: values, version: 1.0.0 }',
  'templates/values.yaml': 'values: "{{ toJson .Values | b64enc }}"',
};

export class Helm implements Disposable {
  readonly #folder = mkdtempSync(join(tmpdir(), 'webhook-certs-'));
  readonly #overrides: Overrides;
  readonly #stop: AbortSignal;

  constructor(overrides: Overrides, stop: AbortSignal) {
    this.#overrides = overrides;
    this.#stop = stop;
    for (const [name, files] of Object.entries({ 'webhook-certs': chartFiles(), echo: ECHO_CHART }))
      for (const [path, content] of Object.entries(files)) this.#write(join(name, path), content);
    overrides.files.forEach(({ content }, index) => this.#write(`override-${index}.yaml`, content));
  }

  [Symbol.dispose](): void {
    rmSync(this.#folder, { recursive: true, force: true });
  }

  /** These values with the user's laid over them. */
  merge(leaf: Leaf, values: ValueMap): Promise<ValueMap> {
    const files = this.#overrides.files.map((_, index) => `--values=${join(this.#folder, `override-${index}.yaml`)}`);
    return this.#echo(leaf, values, [...files, ...this.#setFlags([undefined, leaf.manifest.name])]);
  }

  /** Only the values that were set for this Certificate by its name. */
  setByName(leaf: Leaf): Promise<ValueMap> {
    return this.#echo(leaf, {}, this.#setFlags([leaf.manifest.name]));
  }

  #setFlags(certificates: Setting['certificate'][]): string[] {
    const applying = this.#overrides.settings.filter(({ certificate }) => certificates.includes(certificate));
    return applying.map(({ text }) => `--set=${text}`);
  }

  async #echo(leaf: Leaf, values: ValueMap, flags: string[]): Promise<ValueMap> {
    if (flags.length === 0) return values;
    const printed = await this.#template('echo', leaf, values, flags);
    const encoded = asText(dig(toValue(parseTree(printed.toString())), 'values'));
    return JSON.parse(Buffer.from(encoded, 'base64').toString()) as ValueMap;
  }

  /** Takes the annotations to add to its objects. */
  render(release: ChartRelease, annotations: ValueMap): Promise<Buffer> {
    const hooks = { enabled: release.usesHooks, ...asMap(release.values.hooks) };
    // Where neither Helm nor Argo CD applies the result, only this tells the command line the release's name.
    const [{ leaf, calls }] = release.members;
    const ofChart = leaf.manifest.addedBy ? calls[0]?.target : leaf.manifest;
    const origin = dig(ofChart?.content, 'metadata', 'labels', 'app.kubernetes.io/instance');
    const commonAnnotations = {
      ...(typeof origin === 'string' && /^[\w.-]+$/.test(origin) && { 'webhook-certs/converted-from': origin }),
      ...annotations,
      ...asMap(release.values.commonAnnotations),
    };
    const values = { fullnameOverride: releaseName(leaf), ...release.values, hooks, commonAnnotations };
    // Where no hook runs, that of `helm test` would become an ordinary pod.
    return this.#template('webhook-certs', leaf, values, hooks.enabled ? [] : ['--no-hooks']);
  }

  #write(path: string, content: string | Buffer): string {
    const file = join(this.#folder, path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, content);
    return file;
  }

  #template(chart: string, leaf: Leaf, values: ValueMap, flags: string[]): Promise<Buffer> {
    const name = releaseName(leaf);
    return this.#run([
      'template',
      name,
      join(this.#folder, chart),
      `--namespace=${leaf.namespace}`,
      `--kube-version=${KUBE_VERSION}`,
      `--values=${this.#write(`${name}.json`, jsonAsYaml(JSON.stringify(values)))}`,
      ...flags,
    ]);
  }

  /** An outer Helm passes on its namespace, its credentials, its plugins and --debug. */
  #environment(): NodeJS.ProcessEnv {
    const home = join(this.#folder, 'home');
    return {
      ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(HELM_|KUBE)/.test(name))),
      ...{ HELM_CACHE_HOME: home, HELM_CONFIG_HOME: home, HELM_DATA_HOME: home, KUBECONFIG: join(home, 'none') },
    };
  }

  async #run(args: string[]): Promise<Buffer> {
    const chosen = process.env.HELM_BIN;
    const options = { env: this.#environment(), signal: this.#stop, encoding: 'buffer', maxBuffer: Infinity } as const;
    for (const program of chosen ? [chosen] : ['helm', 'helm4', 'helm3']) {
      try {
        return (await promisify(execFile)(program, args, options)).stdout;
      } catch (error) {
        if (!['ENOENT', 'EACCES'].includes(codeOf(error) ?? '')) throw this.#explain(error);
      }
    }
    throw new InputError(
      chosen
        ? `HELM_BIN is ${JSON.stringify(chosen)}, which cannot be run. Set it to the path of Helm 3 or 4.`
        : 'convert needs Helm 3 or 4 to render its chart. Put helm on the PATH, or set HELM_BIN to it.',
    );
  }

  #explain(error: unknown): Error {
    const { stderr } = error as { stderr?: Buffer };
    const [, complaint] = /^Error: (.*)/ms.exec(stderr?.toString() ?? '') ?? [];
    if (!complaint) return new Error(`Helm failed: ${messageOf(error)}`);
    const cause = this.#overrides.files.reduce(
      (text, { path }, index) => text.replaceAll(join(this.#folder, `override-${index}.yaml`), () => path),
      complaint
        .replace(/Use --debug.*/, '')
        .trim()
        .replace(/\s+/g, ' '),
    );
    return new InputError(cause.replace(/^execution error at \(.*?\): /, ''));
  }
}
