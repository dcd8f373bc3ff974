import { KINDS, TARGET_KINDS, type KindRow, type TargetKind } from '../cluster/targets/kinds.ts';
import { KEY_ENCODINGS, SUBJECT_KEYS, USAGES } from './certificate-fields.ts';
import { PHASES } from './role.ts';
import { KEY_ALGORITHMS } from './settings.ts';

export interface Flag {
  describe: string;
  type: 'string' | 'boolean';
  /** Its letter, as kubectl has it. */
  short?: string;
  repeats?: true;
  default?: string | boolean;
  choices?: readonly string[];
  /** In a run by hand a flag replaces the release's, unless it `adds` to it, or is `perRun` and never inherited. */
  byHand?: 'adds' | 'perRun';
}

const text = (describe: string, fallback?: string): Flag => ({ describe, type: 'string', default: fallback });
const list = (describe: string): Flag => ({ describe: `${describe} (repeats)`, type: 'string', repeats: true });
const toggle = (describe: string, fallback = false): Flag => ({ describe, type: 'boolean', default: fallback });
const adds = (flag: Flag): Flag => ({ ...flag, byHand: 'adds' });
const perRun = (flag: Flag): Flag => ({ ...flag, byHand: 'perRun' });

const targetFlags = (kinds: TargetKind[], prefix: string, describe: (kind: KindRow) => string): Record<string, Flag> =>
  Object.fromEntries(kinds.map((kind) => [prefix + KINDS[kind].flag, adds(list(describe(KINDS[kind])))]));

/** The flags of every command that talks to a cluster. */
export const CONNECTION_FLAGS = {
  namespace: perRun({ ...text("The release's namespace; the kubeconfig context's by default"), short: 'n' }),
  timeout: perRun(text('Give up after this long; watch ignores it', '4m')),
  'request-timeout': perRun(text('Give up on a request to an API server that stalls for this long', '10s')),
  kubeconfig: perRun(text('Kubeconfig file; found as kubectl does by default')),
  context: perRun(text('Kubeconfig context')),
  as: perRun(text('User to impersonate')),
  'as-group': perRun(list('Group to impersonate')),
} satisfies Record<string, Flag>;

/** The flags of every command that works on a release. */
export const RELEASE_FLAGS = {
  ...CONNECTION_FLAGS,
  service: text("The webhook's Service (required, unless the release is found in the cluster)"),
  'additional-service': adds(list('One more Service that serves the same certificate')),
  secret: perRun(text('The serving Secret that the pods mount (required, unless the release is found in the cluster)')),
  'ca-secret': text('The Secret for the CA and its record; SECRET-ca by default'),
  'bundle-secret': text('Also keep the bundle in this Secret, for the admission policy that fills it in'),
  'summary-account': text('Publish a summary for list in an annotation of this ServiceAccount, if that is allowed'),
  'replaced-certificate': list('A cert-manager Certificate that is gone, although a target may still name it'),
  ...targetFlags(TARGET_KINDS, '', ({ help }) => help),
  url: adds(list('An https URL by which the API server calls the webhook')),
  'dns-name': list('One more DNS name for the certificate'),
  'ip-address': list('One more IP address for the certificate'),
  'cluster-domain': text("The cluster's DNS domain", 'cluster.local'),
  'extra-certificate-key': list('One more key of the serving Secret that holds the certificate'),
  'extra-private-key-key': list('One more key of the serving Secret that holds the private key'),
  'extra-ca-key': list('One more key of the serving Secret that holds the CA certificate'),
  'secret-label': list('KEY=VALUE of a label for the serving Secret'),
  'secret-annotation': list('KEY=VALUE of an annotation for the serving Secret'),
  'additional-certificate': list(
    'One more certificate under the same CA, as JSON of its own flags, such as {"secret":"client-tls"}',
  ),
  'peer-trust': toggle('The pods verify each other against ca.crt, so put a new CA there before it signs'),

  'issuer-secret': text('Sign with the CA in this Secret (tls.crt, tls.key, and ca.crt for the rest of its chain)'),
  provided: toggle('Someone else fills the serving Secret; only keep the caBundles in step with it'),
  'own-ca': toggle(
    'Sign with a CA that webhook-certs creates, although the release has used --issuer-secret or --provided',
  ),
  'key-algorithm': { ...text('For new keys; by default the one in use, or ecdsa-p256'), choices: KEY_ALGORITHMS },
  'key-encoding': { ...text('Of a new private key; pkcs1 is SEC1 for ECDSA', 'pkcs8'), choices: KEY_ENCODINGS },
  subject: list(`KEY=VALUE of the certificate's subject, with KEY one of ${SUBJECT_KEYS.join(', ')}`),
  usage: { ...list('One more usage of the certificate'), choices: USAGES },
  'cert-validity': text('Lifetime of a serving certificate', '365d'),
  'cert-renew-before': text('Renew this long before it ends; a third of the lifetime at most', '30d'),
  'ca-validity': text('Lifetime of a CA', '3650d'),
  'ca-renew-before': text('Replace the CA this long before it ends; a third of the lifetime at most', '90d'),
  renewal: text('The cron schedule that renews, or never; there is a warning if it is too rare'),
  overlap: text('How long a replaced CA stays trusted at least', '24h'),
  settle: text('How long a new CA is in every caBundle before it signs', '3s'),
  'cert-rotation-token': text('Reissue the serving certificate once for each new value'),
  'ca-rotation-token': text('Replace the CA once for each new value'),
  leaked: toggle('With a CA rotation: drop the old CA as soon as the pods serve under the new one'),
  distrust: adds(list('Remove the CA with this SHA-256 fingerprint from every caBundle, and keep it out')),
  'drop-unseen': toggle('Drop a CA that is due although the pods cannot be seen; only once they have all reloaded'),

  'probe-pods': toggle('Connect to the pods to see which certificate they serve', true),
  nudge: toggle(
    'Annotate the pods, so that the kubelet refreshes their Secret volume at once. ' +
      'By hand, reconcile and rotate do so whenever they would wait for that, unless you give --no-nudge',
  ),
  'reload-grace': text('How long pods get to pick up a new certificate; 2m by default, 20s with --nudge'),
  restart: list('Roll deployment/NAME, statefulset/NAME or daemonset/NAME if its pods do not reload'),

  'remote-kubeconfig-secret': adds(list('[NAMESPACE/]NAME of a Secret with the kubeconfig of another cluster')),
  'remote-selector': text('Label selector for kubeconfig Secrets'),
  'remote-namespace-selector': text("Label selector for the namespaces to search; otherwise the release's own"),
  ...targetFlags(
    TARGET_KINDS.filter((kind) => KINDS[kind].takesUrl),
    'remote-',
    ({ kind }) => `A ${kind} in each other cluster`,
  ),
  'register-from': text('ConfigMap of webhook configurations to create once the pods serve'),

  phase: perRun({ ...text("Which of the chart's Jobs this is", 'manual'), choices: PHASES }),
  'restored-certificate': perRun(text('Base64 of a certificate that Helm will write next; fail if it is not trusted')),
  'wait-for-webhook': perRun(toggle('Wait until the Service answers with a certificate that the caBundles trust')),
  'target-wait': perRun(text('How long to wait for a target to appear and point at the webhook', '0s')),
  'target-idle': perRun(text('End that wait early once no target has needed its caBundle for this long')),
} satisfies Record<string, Flag>;

export const LOG_LEVELS = ['error', 'warn', 'info', 'debug'] as const;

export const LOG_FLAGS = {
  'log-level': { ...text('Least important level to log', 'info'), choices: LOG_LEVELS },
  'log-format': { ...text('auto is text on a terminal and JSON elsewhere', 'auto'), choices: ['auto', 'text', 'json'] },
} satisfies Record<string, Flag>;

export const OUTPUT_FLAG = {
  output: { ...text('Format of the result on stdout', 'text'), short: 'o', choices: ['text', 'json', 'yaml', 'wide'] },
} satisfies Record<string, Flag>;

export const DRY_RUN_FLAG = {
  'dry-run': toggle('Print what would be done, and write nothing'),
} satisfies Record<string, Flag>;

export const RECONCILE_FLAGS = {
  ...RELEASE_FLAGS,
  ...DRY_RUN_FLAG,
  ...OUTPUT_FLAG,
  linger: text('Keep watching the targets for this long', '0s'),
  'delete-job': text('On success delete this Job, so that Helm runs it anew'),
  'delete-policy': text('On success delete this MutatingAdmissionPolicy and its binding, which bridged an upgrade'),
} satisfies Record<string, Flag>;

export const WATCH_FLAGS = {
  ...RELEASE_FLAGS,
  'metrics-port': text('Port for /metrics, /healthz and /readyz', '8080'),
  'ready-when-trusted': toggle(
    'Take the place of the hooks: /readyz passes only while every caBundle trusts the certificate',
  ),
} satisfies Record<string, Flag>;

/** All that a release's CronJob, watch or release Job may run with. */
export const RUNNER_FLAGS: Record<string, Flag> = { ...RECONCILE_FLAGS, ...WATCH_FLAGS, ...LOG_FLAGS };
