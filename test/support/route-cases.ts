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
 * - `advice` is what the fix of a case that fails must say, if it has no commands. `byHand` is how the test then follows it.
 * - `verdict` is set only where it is not `error` for a case that fails, or `ok` for one that works.
 */
export function routeCases(namespace) {
  const [root, other, ending] = [ca({ until: 900 }), ca({ until: 900 }), ca({ from: -300, until: 10 })];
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
    ending: { tls: tlsOf(issue(root, { from: -300, until: 10 })) },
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
    demandsClient: { tls: { ...good, requestCert: true, ca: root.pem } },
    onlyH2: { tls: good, behaviour: 'only h2' },
    slow: { tls: good, delay: 4000 },
    otherPath: { tls: good, path: '/validate' },
    localhostOnly: { tls: good, host: '127.0.0.1' },
    addressOnly: { tls: good, host: 'pod' },
    unwell: { tls: good, status: 500 },
    plain: { behaviour: 'plain' },
    silent: { behaviour: 'silent' },
    hangsUp: { behaviour: 'hangs up' },
    closed: { behaviour: 'closed' },
    control: { behaviour: 'plain' },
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
  // A cluster that is kept would remember this name's successes from an earlier run.
  const notFound = `not-found-${namespace}`;
  const mendServer = (advice) => ({ advice, byHand: { server: true } });
  const addCa = (pem = other.pem, advice = /add the CA of the server's certificate/) => ({
    advice,
    byHand: { ca: pem },
  });
  const setService = (advice, spec) => ({ advice, byHand: { service: spec } });
  const newCertificate = {
    advice: /Give the server a new certificate for .* put its CA/,
    byHand: { server: true, ca: root.pem },
  };
  const withSlice = { advice: /same name in the Service and in its EndpointSlices/, byHand: { slice: true } };

  const ofAllKinds = {
    sound: {},
    'no-service': {
      service: null,
      reason: 'ServiceMissing',
      fails: /not found|is not present/,
      advice: /Restore the Service/,
      byHand: { newService: true },
    },
    'wrong-ca': { server: 'otherCa', reason: 'Untrusted', fails: UNKNOWN_CA, ...addCa() },
    'empty-bundle': { bundle: '', reason: 'BundleMissing', fails: UNKNOWN_CA, ...addCa(root.pem) },
    'stale-pod': { server: 'staleInB', reason: 'StalePod', fails: UNKNOWN_CA, ...mendServer(/Restart it/) },
    'wrong-port': { port: 8443, reason: 'PortMissing', fails: /no service port 8443|not listening on port 8443/ },
  };

  const validating = {
    ...ofAllKinds,
    'no-pod': {
      service: selecting('nothing'),
      ...unready,
      ...setService(/correct the Service's selector/, { selector: { nothing: null, pair: 'yes' } }),
    },
    'unready-pod': {
      service: selecting('unready'),
      ...unready,
      advice: /describe pods -l unready=yes/,
      byHand: { ready: true },
    },
    'published-unready': { service: { ...selecting('unready'), publishNotReadyAddresses: true }, pods: ['unready'] },
    'stale-but-unready': { server: 'staleInUnready', service: selecting('aOrUnready'), pods: ['a'] },
    terminating: { service: selecting('leaving'), pods: ['leaving'], verdict: 'unknown', reason: 'DependsOnRouting' },
    headless: {
      service: { clusterIP: 'None' },
      verdict: 'unknown',
      reason: 'DependsOnRouting',
      fails: /"None"/,
      advice: /a Service with a cluster IP/,
      byHand: { newService: true },
    },
    'node-port': { service: { type: 'NodePort' } },
    'local-traffic': { service: { internalTrafficPolicy: 'Local' }, verdict: 'warning', reason: 'DependsOnRouting' },
    'host-network': { service: selecting('onNode'), pods: ['node'] },
    'host-network-stale': {
      server: 'otherCa',
      service: selecting('onNode'),
      reason: 'Untrusted',
      fails: UNKNOWN_CA,
      ...addCa(),
    },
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
      ...addCa(),
    },
    'no-selector-misnamed': { endpoints: { port: 'good', name: 'typo' }, ...unready, ...withSlice },
    'no-selector-empty': {
      service: { selector: undefined },
      ...unready,
      ...setService(/Give it a selector/, { selector: { pair: 'yes' } }),
    },
    closed: { server: 'closed', reason: 'PortClosed', fails: REFUSED },
    'closed-in-one': {
      server: 'closedInB',
      reason: 'PortClosed',
      fails: REFUSED,
      ...mendServer(/the targetPort is right/),
    },
    'localhost-only': {
      server: 'localhostOnly',
      reason: 'PortClosed',
      fails: REFUSED,
      ...mendServer(/listen on all addresses/),
    },
    'address-only': { server: 'addressOnly', needsAddresses: true },
    silent: {
      server: 'silent',
      timeoutSeconds: 1,
      reason: 'NotAnswering',
      fails: /deadline exceeded|Timeout/,
      ...mendServer(/must have loaded a certificate/),
    },
    'hangs-up': {
      server: 'hangsUp',
      reason: 'NotAnswering',
      fails: /EOF|reset/,
      ...mendServer(/must have loaded a certificate/),
    },
    'tls-1-1': {
      server: 'oldTls',
      reason: 'NotAnswering',
      fails: /protocol version/,
      ...mendServer(/speak TLS 1.3, or 1.2/),
    },
    'tls-1-2': { server: 'tls12' },
    'foreign-cipher': {
      server: 'foreignCipher',
      reason: 'NotAnswering',
      fails: /handshake failure/,
      ...mendServer(/1.2 with ECDHE/),
    },
    'client-certificate': { server: 'asksForClient' },
    'demands-client': {
      server: 'demandsClient',
      verdict: 'warning',
      reason: 'CallsFailing',
      fails: /certificate required|broken pipe|reset/,
      ...mendServer(/Give the API server one .* or have the server stop demanding it/),
    },
    [notFound]: {
      server: 'otherPath',
      verdict: 'warning',
      reason: 'CallsFailing',
      fails: /could not find the requested resource/,
      advice: /Correct the entry's path/,
      byHand: { config: { service: { namespace, name: notFound, path: '/validate' } } },
    },
    'only-h2': {
      server: 'onlyH2',
      reason: 'NotAnswering',
      fails: /no application protocol/,
      ...mendServer(/accept HTTP\/1.1/),
    },
    slow: {
      server: 'slow',
      timeoutSeconds: 1,
      reason: 'NotAnswering',
      fails: /deadline exceeded|Timeout/,
      ...mendServer(/what slows the server/),
    },
    'by-server-name': { server: 'byName' },
    'other-server-name': { server: 'byName', reason: 'Untrusted', fails: UNKNOWN_CA, ...addCa() },
    'external-name': {
      service: external,
      port: portOf.good,
      pods: ['node'],
      verdict: 'warning',
      reason: 'DependsOnRouting',
    },
    'external-name-stale': {
      service: external,
      port: portOf.otherCa,
      reason: 'Untrusted',
      fails: UNKNOWN_CA,
      ...addCa(),
    },
    url: { clientConfig: onNode('good'), pods: ['node'] },
    'url-closed': {
      clientConfig: onNode('closed'),
      reason: 'PortClosed',
      fails: REFUSED,
      advice: /Call the port on which the server listens/,
      byHand: { config: onNode('good') },
    },
    'url-wrong-name': {
      clientConfig: onNode('fullName'),
      reason: 'NameMissing',
      fails: /any IP SANs/,
      server: 'fullName',
      ...newCertificate,
    },
    'url-empty-bundle': {
      clientConfig: onNode('good'),
      bundle: '',
      verdict: 'unknown',
      reason: 'BundleMissing',
      fails: UNKNOWN_CA,
      ...addCa(root.pem),
    },
  };

  const mutating = {
    ...ofAllKinds,
    placeholder: {
      bundle: '\n',
      reason: 'BundleUnreadable',
      fails: /unable to load root certificates/,
      ...addCa(root.pem),
    },
    'encoded-twice': {
      bundle: btoa(root.pem),
      reason: 'BundleUnreadable',
      fails: /unable to load root certificates/,
      ...addCa(root.pem),
    },
    'among-others': { bundle: `a comment\n${ended.pem}${other.pem}${root.pem}` },
    expired: { server: 'expired', reason: 'Expired', fails: EXPIRED, ...newCertificate },
    'expired-in-one': { server: 'expiredInB', reason: 'StalePod', fails: EXPIRED, ...mendServer(/Restart it/) },
    'expired-ca': { server: 'underEnded', bundle: ended.pem, reason: 'Expired', fails: EXPIRED, ...newCertificate },
    'not-yet-valid': { server: 'early', reason: 'NotYetValid', fails: EXPIRED, ...newCertificate },
    expiring: { server: 'ending', verdict: 'warning', reason: 'Expiring' },
    'expiring-ca': { server: 'underEnding', bundle: ending.pem, verdict: 'warning', reason: 'Expiring' },
    'wrong-name': { server: 'fullName', reason: 'NameMissing', fails: /certificate is valid for/, ...newCertificate },
    'wrong-usage': { server: 'forClients', reason: 'Untrusted', fails: /incompatible key usage/, ...newCertificate },
    intermediate: { server: 'withIntermediate' },
    'no-intermediate': {
      server: 'withoutIntermediate',
      reason: 'Untrusted',
      fails: UNKNOWN_CA,
      ...addCa(intermediate.pem, /any intermediate that the server does not send/),
    },
    ignored: { server: 'otherCa', failurePolicy: 'Ignore', reason: 'Untrusted', fails: /^skipped$/, ...addCa() },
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
      ...addCa(root.pem),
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
    // One connection carries all its calls, so it has one pod.
    'h2-api': { server: 'onlyH2', service: selecting('aOrUnready'), pods: ['a'] },
    unwell: { server: 'unwell', reason: 'Unavailable', fails: /bad status/, ...mendServer(/Read the server's log/) },
    headless: {
      service: { clusterIP: 'None' },
      reason: 'Unavailable',
      fails: /"None"/,
      advice: /cluster IP/,
      byHand: { newService: true },
    },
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
