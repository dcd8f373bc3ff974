import { auditCluster } from '../../inspect/audit/audit.ts';
import { parseIgnored } from '../../inspect/audit/ignore.ts';
import { showProgress } from '../../inspect/audit/progress.ts';
import { auditReport } from '../../inspect/audit/report.ts';
import { auditText } from '../../inspect/audit/text.ts';
import { InputError } from '../../lib/errors.ts';
import { unique } from '../../lib/lists.ts';
import { rankOf } from '../../plan/model/finding.ts';
import { CONNECTION_FLAGS, OUTPUT_FLAG } from '../../settings/flags.ts';
import { ALL_NAMESPACES_FLAG, EXIT, untilStopped, type Command } from '../command.ts';

const FAILING_VERDICTS = ['error', 'unknown', 'warning'] as const;

/** A script's unset variable must not mean "the whole cluster". */
function checkName(name: string): string {
  if (!/^\.{0,2}$|[/%]/.test(name)) return name;
  throw new InputError(`${JSON.stringify(name)} is not the name of a target. Give the name alone, without its kind.`);
}

async function failWhenStopped(stop: AbortSignal): Promise<never> {
  await untilStopped(stop);
  throw new Error('Stopped by a signal.');
}

export const audit: Command = {
  name: 'audit',
  summary: 'Say why any webhook, CRD conversion or APIService in the cluster fails, whoever manages it',
  argument: { name: 'NAME', describe: "A target's or a webhook's name; by default all targets", isList: true },
  flags: {
    ...CONNECTION_FLAGS,
    namespace: {
      ...CONNECTION_FLAGS.namespace,
      describe: 'Keep only the entries that call a Service in this namespace',
    },
    'all-namespaces': {
      ...ALL_NAMESPACES_FLAG['all-namespaces'],
      describe: 'The whole cluster, even beside --namespace',
    },
    'expires-within': {
      describe: 'Warn of a certificate or CA that ends this soon; unless given, at most a share of its lifetime',
      type: 'string',
      default: '30d',
    },
    ignore: {
      describe: 'REASON or REASON:NAME of a finding to leave out of the verdict and the exit code (repeats)',
      type: 'string',
      repeats: true,
    },
    'fail-on': {
      describe: 'Exit with 1 on this verdict, or a worse one',
      type: 'string',
      default: 'error',
      choices: FAILING_VERDICTS,
    },
    'probe-urls': { describe: 'Also connect to the hosts of URLs and ExternalNames', type: 'boolean', default: false },
    ...OUTPUT_FLAG,
  },
  examples: [
    ['', 'The whole cluster'],
    ['-n my-namespace --fail-on warning', 'What calls one namespace, for CI'],
    ['--ignore SkipsVerification:v1beta1.metrics.k8s.io', 'Accept one risk'],
  ],
  async run({ flags, words, connect, clock, print, stop }) {
    const failOn = flags.choice('fail-on', FAILING_VERDICTS) ?? 'error';
    const request = {
      names: unique(words.map(checkName)),
      namespace: flags.isOn('all-namespaces') ? undefined : flags.optional('namespace'),
      expiresWithin: flags.duration('expires-within'),
      isWindowGiven: flags.given['expires-within'] !== undefined,
      ignored: flags.all('ignore').map(parseIgnored),
      cluster: { kubeconfig: flags.optional('kubeconfig'), context: flags.optional('context') },
      probesUrls: flags.isOn('probe-urls'),
      now: () => clock.now(),
      onProgress: showProgress,
    };
    const work = Promise.race([auditCluster(connect().client, request), failWhenStopped(stop)]);
    const result = await work.finally(() => showProgress(''));
    // A pipe has no columns, and some terminals say 0.
    const width = process.stdout.columns || Infinity;
    const style = { isWide: flags.optional('output') === 'wide', width, now: clock.now() };
    print(auditReport(result), () => auditText(result, style));
    return result.isBlind || rankOf(result.verdict) <= rankOf(failOn) ? EXIT.failed : EXIT.ok;
  },
};
