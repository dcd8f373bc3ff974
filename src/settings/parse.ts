import { isIP } from 'node:net';
import { KINDS, TARGET_KINDS } from '../cluster/targets/kinds.ts';
import { canonicalHost } from '../lib/addresses.ts';
import { InputError } from '../lib/errors.ts';
import { unique } from '../lib/lists.ts';
import { DAY, MINUTE, SECOND } from '../lib/time.ts';
import { ADDITIONAL_FLAG, additionalFormat, flagsOfAdditional } from './additional.ts';
import { KEY_ENCODINGS } from './certificate-fields.ts';
import { readCertificateFields, readSecretMetadata } from './parse-fields.ts';
import { dnsLabel, objectName, type FlagReader, type Format } from './reader.ts';
import { readRole } from './role.ts';
import {
  KEY_ALGORITHMS,
  KEY_ROLES,
  USUAL_KEYS,
  WORKLOAD_KINDS,
  type CertificateSettings,
  type IssuerChoice,
  type Lifetime,
  type RemoteSettings,
  type SecretKeys,
  type Settings,
  type TargetRef,
  type TypedSettings,
  type WorkloadRef,
} from './settings.ts';

const isHostName = (value: string): boolean =>
  objectName.test(value) && !isIP(value) && value.split('.').every((label) => label.length <= 63);

const domain: Format = { test: isHostName, expected: 'a DNS name in lower case, such as cluster.local' };
const dnsName: Format = {
  test: (value) => isHostName(canonicalHost(value).replace(/^\*\./, '')),
  expected: 'an ASCII DNS name such as hook.example.com, with no scheme or port; addresses go to --ip-address',
};
const ipAddress: Format = {
  test: (value) => isIP(value) !== 0 && !value.includes('%'),
  expected: 'an address such as 192.0.2.1 or 2001:db8::1',
};
const httpsUrl: Format = {
  test(value) {
    const url = URL.parse(value);
    return url?.protocol === 'https:' && (dnsName.test(url.hostname) || ipAddress.test(canonicalHost(url.hostname)));
  },
  expected: 'a URL such as https://hook.example.com:8443/validate',
};
const secretKey: Format = {
  test: (value) => /^(?!\.\.|\.$)[-._a-zA-Z0-9]{1,253}$/.test(value),
  expected: 'a Secret key of letters, digits, "-", "_" and ".", such as cert.pem',
};
const secretPath: Format = {
  test: (value) => value.split('/').length <= 2 && value.split('/').every((part) => objectName.test(part)),
  expected: 'NAME or NAMESPACE/NAME of a Secret',
};
const bareFingerprint = (value: string): string => value.replaceAll(':', '').toLowerCase();
const fingerprint: Format = {
  test: (value) => /^[0-9a-f]{12,64}$/.test(bareFingerprint(value)),
  expected: 'the SHA-256 fingerprint of a CA, or its first 12 digits as status shows them',
};
// An APIService for the core group is named "v1."; every other target has an ordinary name.
const targetFormat: Format = { ...objectName, test: (value) => objectName.test(value.replace(/\.$/, '')) };

function toWorkload(value: string): WorkloadRef[] {
  const [kindName, name = '', ...rest] = value.split('/');
  const kind = WORKLOAD_KINDS.find((each) => each === kindName);
  return kind && objectName.test(name) && rest.length === 0 ? [{ kind, name }] : [];
}

const workload: Format = {
  test: (value) => toWorkload(value).length > 0,
  expected: 'deployment/NAME, statefulset/NAME or daemonset/NAME',
};

function readTargets(flags: FlagReader, prefix = ''): TargetRef[] {
  return TARGET_KINDS.flatMap((kind) =>
    flags.all(prefix + KINDS[kind].flag, targetFormat).map((name) => ({ kind, name })),
  );
}

function readLifetime(flags: FlagReader, prefix: string): Lifetime {
  const validity = flags.duration(`${prefix}-validity`, 3 * SECOND);
  return { validity, renewBefore: Math.min(flags.duration(`${prefix}-renew-before`, SECOND), validity / 3) };
}

function readIssuer(flags: FlagReader): IssuerChoice {
  const secret = flags.optional('issuer-secret', objectName);
  if (flags.isOn('own-ca') && (secret || flags.isOn('provided'))) {
    throw new InputError(`--own-ca and --${secret ? 'issuer-secret' : 'provided'} exclude each other: keep one.`);
  }
  if (!flags.isOn('provided')) return secret ? { type: 'ca', secret } : { type: 'own' };
  if (secret) throw new InputError('--provided and --issuer-secret exclude each other: keep one.');
  return { type: 'provided' };
}

function readExtraKeys(flags: FlagReader): SecretKeys {
  const keys = {
    certificate: flags.all('extra-certificate-key', secretKey),
    privateKey: flags.all('extra-private-key-key', secretKey),
    ca: flags.all('extra-ca-key', secretKey),
  };
  const all = KEY_ROLES.flatMap((role) => unique([USUAL_KEYS[role], ...keys[role]]));
  const twice = all.find((key, index) => all.indexOf(key) !== index);
  if (twice)
    throw new InputError(`The Secret key "${twice}" would hold two things: rename it in the --extra-*-key flags.`);
  return keys;
}

function readRemote(flags: FlagReader, namespace: string): RemoteSettings {
  const named = flags.all('remote-kubeconfig-secret', secretPath);
  return {
    kubeconfigSecrets: unique(named.map((name) => (name.includes('/') ? name : `${namespace}/${name}`))),
    selector: flags.optional('remote-selector'),
    namespaceSelector: flags.optional('remote-namespace-selector'),
    targets: readTargets(flags, 'remote-'),
  };
}

function readReloadGrace(flags: FlagReader, hasService: boolean): number {
  if (flags.optional('reload-grace') !== undefined) return flags.duration('reload-grace');
  // The kubelet takes up to 90 s by itself; many servers then look at their files every 10 s. Only pods that a Service
  // shows can be nudged.
  return flags.isOn('nudge') && hasService ? 20 * SECOND : 2 * MINUTE;
}

/** `release` has the flags that all certificates share. */
function readCertificate(flags: FlagReader, release: FlagReader): CertificateSettings {
  const service = flags.optional('service', dnsLabel) ?? '';
  return {
    service,
    additionalServices: flags.all('additional-service', dnsLabel),
    secret: flags.required('secret', objectName),
    secretMetadata: readSecretMetadata(flags),
    extraKeys: readExtraKeys(flags),
    urlHosts: unique(flags.all('url', httpsUrl).map((url) => canonicalHost(new URL(url).hostname))),
    extraNames: [...flags.all('dns-name', dnsName), ...flags.all('ip-address', ipAddress)].map(canonicalHost),
    algorithm: flags.choice('key-algorithm', KEY_ALGORITHMS),
    keyEncoding: flags.choice('key-encoding', KEY_ENCODINGS) ?? 'pkcs8',
    fields: readCertificateFields(flags),
    certificate: readLifetime(flags, 'cert'),
    reloadGrace: readReloadGrace(release, service !== ''),
    restart: flags.all('restart', workload).flatMap(toWorkload),
  };
}

function readAdditional(release: FlagReader): CertificateSettings[] {
  return release.all(ADDITIONAL_FLAG, additionalFormat).map((text) => {
    try {
      return { ...readCertificate(release.with(flagsOfAdditional(text) ?? {}), release), addedBy: text };
    } catch (error) {
      throw error instanceof InputError ? new InputError(`In --${ADDITIONAL_FLAG}: ${error.message}`) : error;
    }
  });
}

export const readTimeout = (flags: FlagReader): number => flags.duration('timeout', SECOND, DAY);

/** Reads only the flags that say which objects are meant. */
export function readTyped(flags: FlagReader, namespace: string): TypedSettings {
  return {
    service: flags.optional('service', dnsLabel) ?? '',
    targets: readTargets(flags),
    remote: readRemote(flags, namespace),
    registerFrom: flags.optional('register-from', objectName),
    restart: flags.all('restart', workload).flatMap(toWorkload),
  };
}

/** Checks each flag by itself. `service` is empty when it is not given; `checkTogether` does the rest. */
export function readSettings(flags: FlagReader, defaultNamespace: string): Settings {
  const namespace = flags.optional('namespace', dnsLabel) ?? defaultNamespace;
  const first = readCertificate(flags, flags);
  const additional = readAdditional(flags);
  return {
    ...first,
    additional,
    namespace,
    caSecret: flags.optional('ca-secret', objectName) ?? `${first.secret}-ca`,
    bundleSecret: flags.optional('bundle-secret', objectName),
    summaryAccount: flags.optional('summary-account', objectName),
    replacedCertificates: flags.all('replaced-certificate', objectName),
    clusterDomain: flags.required('cluster-domain', domain),
    targets: readTargets(flags),
    remote: readRemote(flags, namespace),
    registerFrom: flags.optional('register-from', objectName),
    issuer: readIssuer(flags),
    ca: readLifetime(flags, 'ca'),
    overlap: flags.duration('overlap'),
    settle: flags.duration('settle', 0, DAY),
    hasPeers: flags.isOn('peer-trust') || additional.length > 0,
    rotation: {
      certificateToken: flags.optional('cert-rotation-token'),
      caToken: flags.optional('ca-rotation-token'),
      leaked: flags.isOn('leaked'),
      dropUnseen: flags.isOn('drop-unseen'),
    },
    distrust: flags.all('distrust', fingerprint).map(bareFingerprint),
    probePods: flags.isOn('probe-pods'),
    nudge: flags.isOn('nudge'),
    role: readRole(flags),
    restoredCertificate: flags.optional('restored-certificate'),
    waitForWebhook: flags.isOn('wait-for-webhook'),
    targetWait: flags.duration('target-wait', 0, DAY),
    targetIdle: flags.optional('target-idle') === undefined ? undefined : flags.duration('target-idle', 0, DAY),
    timeout: readTimeout(flags),
  };
}
