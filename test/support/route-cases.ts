// Set-ups of the API server's route, sound and broken, for the differential test of `audit`.
import { randomInt } from 'node:crypto';
import { ca, CLIENT_AUTH, dns, ip, leaf, usages } from './handmade.ts';
import { tlsOf } from './many-servers.ts';

const REFUSED = /connection refused/;
const UNKNOWN_CA = /signed by unknown authority/;
const EXPIRED = /has expired or is not yet valid/;

/**
 * A case has a Service of its own name, which leads to the `server` of that name in the pods `a` and `b`.
 * - `service` overrides the Service's spec, and null leaves it out. `clientConfig` overrides the entry's.
 * - `fails` is what the API server says of a request. Without it, requests succeed at each of `pods`.
 * - `reason` is that of the worst finding.
 * - `verdict` is set only where it is not `error` for a case that fails, or `ok` for one that works.
 */
export function routeCases(namespace) {
  const [root, other, ending] = [ca({ until: 900 }), ca({ until: 900 }), ca({ until: 10 })];
  const ended = ca({ from: -20, until: -10 });
  const intermediate = ca({ issuer: root, until: 800 });
  const names = [dns(`*.${namespace}.svc`), ip(10, 200, 0, 1)];
  const issue = (issuer, more = {}) => leaf(issuer, { names, until: 400, ...more });
  const good = tlsOf(issue(root));
  const SERVERS = {
    good: { tls: good },
    otherCa: { tls: tlsOf(issue(other)) },
    staleInB: { tls: good, inPod: { b: { tls: tlsOf(issue(other)) } } },
    expiredInB: { tls: good, inPod: { b: { tls: tlsOf(issue(root, { from: -9, until: -1 })) } } },
    closedInB: { tls: good, inPod: { b: { behaviour: 'closed' } } },
    staleInUnready: { tls: good, inPod: { unready: { tls: tlsOf(issue(other)) } } },
    expired: { tls: tlsOf(issue(root, { from: -9, until: -1 })) },
    early: { tls: tlsOf(issue(root, { from: 2 })) },
    ending: { tls: tlsOf(issue(root, { until: 10 })) },
    underEnding: { tls: tlsOf(issue(ending)) },
    underEnded: { tls: tlsOf(issue(ended)) },
    fullName: { tls: tlsOf(issue(root, { names: [dns(`*.${namespace}.svc.cluster.local`)] })) },
    forClients: { tls: tlsOf(issue(root, { add: [usages(CLIENT_AUTH)] })) },
    withIntermediate: { tls: tlsOf(issue(intermediate), intermediate) },
    withoutIntermediate: { tls: tlsOf(issue(intermediate)) },
    byName: { tls: tlsOf(issue(other)), byName: { [`by-server-name.${namespace}.svc`]: good } },
    oldTls: { tls: { ...good, minVersion: 'TLSv1', maxVersion: 'TLSv1.1', ciphers: 'DEFAULT@SECLEVEL=0' } },
    tls12: { tls: { ...good, maxVersion: 'TLSv1.2' } },
    foreignCipher: { tls: { ...good, maxVersion: 'TLSv1.2', ciphers: 'ECDHE-ECDSA-AES256-SHA384' } },
    asksForClient: { tls: { ...good, requestCert: true, rejectUnauthorized: false } },
    localhostOnly: { tls: good, host: '127.0.0.1' },
    addressOnly: { tls: good, host: 'pod' },
    unwell: { tls: good, status: 500 },
    plain: { behaviour: 'plain' },
    silent: { behaviour: 'silent' },
    hangsUp: { behaviour: 'hangs up' },
    closed: { behaviour: 'closed' },
    ready: { behaviour: 'plain', inPod: { unready: { behaviour: 'closed' } } },
  };
  // One of the pods is in the node's network, where other tests take the ports below.
  const firstPort = randomInt(29_100, 29_900);
  const servers = Object.values(SERVERS).map((server, index) => ({ ...server, port: firstPort + index }));
  const portOf = Object.fromEntries(Object.keys(SERVERS).map((name, index) => [name, firstPort + index]));
  const selecting = (label) => ({ selector: { [label]: 'yes' } });
  const several = [
    { name: 'metrics', port: 443, targetPort: portOf.plain },
    { name: 'hook', port: 8443, targetPort: portOf.good },
  ];
  const onNode = (server) => ({ url: `https://10.200.0.1:${portOf[server]}/` });
  const external = { type: 'ExternalName', externalName: '10.200.0.1', selector: undefined, ports: undefined };
  const unready = { reason: 'NoReadyPod', fails: REFUSED };

  const ofAllKinds = {
    sound: {},
    'no-service': { service: null, reason: 'ServiceMissing', fails: /not found|is not present/ },
    'wrong-ca': { server: 'otherCa', reason: 'Untrusted', fails: UNKNOWN_CA },
    'empty-bundle': { bundle: '', reason: 'BundleMissing', fails: UNKNOWN_CA },
    'stale-pod': { server: 'staleInB', reason: 'StalePod', fails: UNKNOWN_CA },
    'wrong-port': { port: 8443, reason: 'PortMissing', fails: /no service port 8443|not listening on port 8443/ },
  };

  const validating = {
    ...ofAllKinds,
    'no-pod': { service: selecting('nothing'), ...unready },
    'unready-pod': { service: selecting('unready'), ...unready },
    'published-unready': { service: { ...selecting('unready'), publishNotReadyAddresses: true }, pods: ['unready'] },
    'stale-but-unready': { server: 'staleInUnready', service: selecting('aOrUnready'), pods: ['a'] },
    terminating: { service: selecting('leaving'), pods: ['leaving'], verdict: 'unknown', reason: 'DependsOnRouting' },
    headless: { service: { clusterIP: 'None' }, verdict: 'unknown', reason: 'DependsOnRouting', fails: /"None"/ },
    'node-port': { service: { type: 'NodePort' } },
    'local-traffic': { service: { internalTrafficPolicy: 'Local' }, verdict: 'warning', reason: 'DependsOnRouting' },
    'host-network': { service: selecting('onNode'), pods: ['node'] },
    'host-network-stale': { server: 'otherCa', service: selecting('onNode'), reason: 'Untrusted', fails: UNKNOWN_CA },
    'several-ports': { service: { ports: several }, port: 8443 },
    'metrics-port': { service: { ports: several }, reason: 'NotTls', fails: /HTTP response to HTTPS|look like a TLS/ },
    'named-port': { service: { ports: [{ port: 443, targetPort: 'https' }] } },
    'misnamed-port': { service: { ports: [{ port: 443, targetPort: 'typo' }] }, ...unready },
    'no-selector': { endpoints: { port: 'good' }, pods: ['a'], needsAddresses: true },
    'no-selector-stale': {
      endpoints: { port: 'otherCa' },
      reason: 'Untrusted',
      fails: UNKNOWN_CA,
      needsAddresses: true,
    },
    'no-selector-misnamed': { endpoints: { port: 'good', name: 'typo' }, ...unready },
    'no-selector-empty': { service: { selector: undefined }, ...unready },
    closed: { server: 'closed', reason: 'PortClosed', fails: REFUSED },
    'closed-in-one': { server: 'closedInB', reason: 'PortClosed', fails: REFUSED },
    'localhost-only': { server: 'localhostOnly', reason: 'PortClosed', fails: REFUSED },
    'address-only': { server: 'addressOnly', needsAddresses: true },
    silent: { server: 'silent', timeoutSeconds: 1, reason: 'NotAnswering', fails: /deadline exceeded|Timeout/ },
    'hangs-up': { server: 'hangsUp', reason: 'NotAnswering', fails: /EOF|reset/ },
    'tls-1-1': { server: 'oldTls', reason: 'NotAnswering', fails: /protocol version/ },
    'tls-1-2': { server: 'tls12' },
    'foreign-cipher': { server: 'foreignCipher', reason: 'NotAnswering', fails: /handshake failure/ },
    'client-certificate': { server: 'asksForClient' },
    'by-server-name': { server: 'byName' },
    'other-server-name': { server: 'byName', reason: 'Untrusted', fails: UNKNOWN_CA },
    'external-name': {
      service: external,
      port: portOf.good,
      pods: ['node'],
      verdict: 'warning',
      reason: 'DependsOnRouting',
    },
    'external-name-stale': { service: external, port: portOf.otherCa, reason: 'Untrusted', fails: UNKNOWN_CA },
    url: { clientConfig: onNode('good'), pods: ['node'] },
    'url-closed': { clientConfig: onNode('closed'), reason: 'PortClosed', fails: REFUSED },
    'url-wrong-name': { clientConfig: onNode('fullName'), reason: 'NameMissing', fails: /any IP SANs/ },
    'url-empty-bundle': {
      clientConfig: onNode('good'),
      bundle: '',
      verdict: 'unknown',
      reason: 'BundleMissing',
      fails: UNKNOWN_CA,
    },
  };

  const mutating = {
    ...ofAllKinds,
    placeholder: { bundle: '\n', reason: 'BundleUnreadable', fails: /unable to load root certificates/ },
    'encoded-twice': { bundle: btoa(root.pem), reason: 'BundleUnreadable', fails: /unable to load root certificates/ },
    'among-others': { bundle: `a comment\n${ended.pem}${other.pem}${root.pem}` },
    expired: { server: 'expired', reason: 'Expired', fails: EXPIRED },
    'expired-in-one': { server: 'expiredInB', reason: 'StalePod', fails: EXPIRED },
    'expired-ca': { server: 'underEnded', bundle: ended.pem, reason: 'Expired', fails: EXPIRED },
    'not-yet-valid': { server: 'early', reason: 'NotYetValid', fails: EXPIRED },
    expiring: { server: 'ending', verdict: 'warning', reason: 'Expiring' },
    'expiring-ca': { server: 'underEnding', bundle: ending.pem, verdict: 'warning', reason: 'Expiring' },
    'wrong-name': { server: 'fullName', reason: 'NameMissing', fails: /certificate is valid for/ },
    'wrong-usage': { server: 'forClients', reason: 'Untrusted', fails: /incompatible key usage/ },
    intermediate: { server: 'withIntermediate' },
    'no-intermediate': { server: 'withoutIntermediate', reason: 'Untrusted', fails: UNKNOWN_CA },
    ignored: { server: 'otherCa', failurePolicy: 'Ignore', reason: 'Untrusted', fails: /^skipped$/ },
  };

  const crd = {
    ...ofAllKinds,
    'one-version': { server: 'otherCa', hasOneVersion: true, pods: ['none'], verdict: 'warning', reason: 'Untrusted' },
    'one-version-blank': {
      bundle: '\n',
      hasOneVersion: true,
      pods: ['none'],
      verdict: 'warning',
      reason: 'BundleUnreadable',
    },
    'one-version-placeholder': {
      bundle: 'TODO',
      hasOneVersion: true,
      reason: 'BundleUnreadable',
      fails: /error resolving resource/,
    },
  };

  const apiService = {
    ...ofAllKinds,
    unverified: {
      server: 'expired',
      bundle: '',
      skipsVerification: true,
      verdict: 'warning',
      reason: 'SkipsVerification',
    },
    unwell: { server: 'unwell', reason: 'Unavailable', fails: /bad status/ },
    headless: { service: { clusterIP: 'None' }, reason: 'Unavailable', fails: /"None"/ },
  };

  const complete = (kind, cases) =>
    Object.entries(cases).map(([name, each]) => ({
      kind,
      name,
      server: 'good',
      bundle: root.pem,
      pods: ['a', 'b'],
      verdict: each.fails ? 'error' : 'ok',
      ...each,
    }));
  return {
    servers,
    portOf,
    validating: complete('validating', validating),
    mutating: complete('mutating', mutating),
    crd: complete('crd', crd),
    apiService: complete('apiService', apiService),
  };
}
