// Makes the caBundle and the pods agree with the Secret that the pods mount.
//
// audit reads no Secret, so it cannot know which of the two is behind. The commands find that out, and each does
// nothing where nothing is needed. A CA never comes from a handshake, which whoever answers there could choose.
import { unique } from '../../../lib/lists.ts';
import { commandLine, quote } from '../../../lib/shell.ts';
import type { Certificate } from '../../../pki/certificate.ts';
import type { TargetEntry } from '../../../plan/model/entry.ts';
import type { PodFacts, Server } from '../../../plan/model/route.ts';
import { targetName } from '../../../settings/names.ts';
import { advice, factsOf, type Advice, type Case } from './case.ts';
import { kubectlIn, restartOf } from './restart.ts';
import { json, objectOf, stillInPlace } from './tools.ts';

type Mounted = PodFacts['secrets'][number];

/** The usual keys of a certificate, each with that of its CA. The first two are tried if the pod names none. */
const CA_KEYS: Record<string, string> = {
  'tls.crt': 'ca.crt',
  cert: 'ca',
  'cert.pem': 'ca.pem',
  'server-cert.pem': 'ca-cert.pem',
  'serverCert.pem': 'caCert.pem',
};
/** Of several Secrets, the webhook's is the only one that matches the first of these that any does. */
const LIKELY = [/webhook|admission|serving/, /tls|cert/, /./];
const UNLIKELY = /metric|client/;
/** Enough of a fingerprint to tell two certificates apart. */
const FINGERPRINT_BYTES = 8;

export function mountedSecret(pods: PodFacts[]): Mounted | undefined {
  const all = pods.flatMap(({ secrets }) => secrets);
  const likely = all.filter(({ name }) => !UNLIKELY.test(name));
  const byPaths = LIKELY.map((pattern) => likely.filter(({ hints }) => pattern.test(hints[0] ?? '')));
  const byNames = LIKELY.map((pattern) => likely.filter(({ name }) => pattern.test(name)));
  const ranked = [...LIKELY.flatMap((_, index) => [byPaths[index] ?? [], byNames[index] ?? []]), all];
  return ranked.find((secrets) => unique(secrets.map(({ name }) => name)).length === 1)?.[0];
}

function keysOf({ hints }: Mounted): Record<'certificate' | 'ca', string[]> {
  const usual = Object.keys(CA_KEYS).slice(0, 2);
  const named = Object.keys(CA_KEYS).find((key) => hints.includes(key));
  const ca = [...(named ? [named] : []), ...usual].flatMap((key) => CA_KEYS[key] ?? []);
  return { certificate: named ? [named] : usual, ca: unique(ca) };
}

function readKeys(about: Case, { name }: Mounted, keys: string[]): string {
  const paths = keys.map((key) => `{.data.${key.replaceAll('.', '\\.')}}`);
  return kubectlIn(about, 'get', `secret/${name}`, '-o', `jsonpath=${paths.join('')}`);
}

const bundlePath = ({ pointer }: TargetEntry): string =>
  `${pointer.replace(/\/(\d+)/, '[$1]').replaceAll('/', '.')}.caBundle`;

/** `$1` is the resourceVersion that was read, and `$new` the bundle. Both hold only digits or base64. */
function patchOf(entries: TargetEntry[]): string {
  const [version, bundle] = ['<version>', '<bundle>'];
  const operations = [
    { op: 'test', path: '/metadata/resourceVersion', value: version },
    ...entries.flatMap((entry) => [
      ...stillInPlace(entry),
      { op: 'add', path: `${entry.pointer}/caBundle`, value: bundle },
    ]),
  ];
  return quote(json(operations)).replace(version, `'"$1"'`).replaceAll(bundle, `'"$new"'`);
}

/** Only certificates pass `pem`, so a key that shares their value goes nowhere. With no CA, the certificate is its own. */
function trustCommand(about: Case, secret: Mounted): string {
  const { route, peers, tools } = about;
  const { entry } = route;
  const alike = peers
    .map((peer) => peer.entry)
    .filter((each) => targetName(each.target) === targetName(entry.target) && each.caBundle === entry.caBundle);
  const [object, keys] = [objectOf(entry.target), keysOf(secret)];
  const read = tools.kubectl(
    'get',
    object,
    '-o',
    `jsonpath={.metadata.resourceVersion} {${bundlePath(alike[0] ?? entry)}}`,
  );
  const verify = commandLine([
    'openssl',
    'verify',
    '-partial_chain',
    '-purpose',
    'sslserver',
    '-verify_hostname',
    entry.host,
  ]);
  // Not "set -e", which a shell ignores once this is part of a list with &&.
  const steps = [
    `(d=$(mktemp -d) && trap 'rm -r "$d"' EXIT`,
    `pem() { base64 -d | sed -n '/BEGIN CERTIFICATE/,/END CERTIFICATE/p'; }`,
    `trusts() { ${verify} -trusted "$d/$1" -untrusted "$d/crt" "$d/crt"; }`,
    `${readKeys(about, secret, keys.certificate)} | pem >"$d/crt"`,
    `${readKeys(about, secret, keys.ca)} | pem >"$d/ca"`,
    `set -- $(${read})`,
    `echo "\${2-}" | pem >"$d/old" && { [ -s "$d/ca" ] || cp "$d/crt" "$d/ca"; }`,
    `if ! trusts old >/dev/null 2>&1; then trusts ca && new=$(cat "$d/old" "$d/ca" | openssl base64 -A)`,
    `  ${tools.kubectl('patch', object, '--type=json', '-p')} ${patchOf(alike)}; fi)`,
  ];
  return steps.join(' &&\n  ');
}

function unlessServed(about: Case, secret: Mounted, served: Certificate, restart: string[]): string {
  const start = (served.fingerprint.toUpperCase().match(/../g) ?? []).slice(0, FINGERPRINT_BYTES).join(':');
  const read = `${readKeys(about, secret, keysOf(secret).certificate)} | base64 -d`;
  const isServed = `${read} |\n  openssl x509 -noout -fingerprint -sha256 | grep -q ${start}`;
  return `if ! ${isServed}; then\n  ${restart.join(' &&\n  ')}; fi`;
}

/** Undefined if it is not known which Secret the pods mount. */
export function repairFromSecret(servers: Server[], about: Case): Advice | undefined {
  const secret = mountedSecret(servers.length > 0 ? factsOf(servers, about) : about.pods);
  if (!secret || !about.route.entry.service) return undefined;
  const [served, ...others] = servers.flatMap(({ chain }) => (chain ? [chain[0]] : []));
  const restart = served ? restartOf(servers, about) : advice([]);
  const areAlike = served && others.every(({ fingerprint }) => fingerprint === served.fingerprint);
  const restarts =
    areAlike && restart.commands.length > 0
      ? [unlessServed(about, secret, served, restart.commands)]
      : restart.commands;
  const adds = `The commands go by Secret ${secret.name}, which the pods mount. If the caBundle does not trust its certificate, they verify its CA and add that. If that verification fails, the Secret holds the wrong CA: put the certificate's own there first.`;
  const otherwise =
    restarts.length > 0
      ? 'If the pods serve another certificate, they restart them.'
      : 'If the pods serve another certificate, restart them.';
  return advice([adds, otherwise, restart.fix], [trustCommand(about, secret), ...restarts]);
}
