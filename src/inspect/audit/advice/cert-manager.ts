// Advice on an entry that cert-manager injects, in cert-manager's own terms.
import { FROM_CERTIFICATE } from '../../../cluster/targets/injectors.ts';
import { covers } from '../../../lib/addresses.ts';
import type { Finding } from '../../../plan/model/finding.ts';
import type { Server } from '../../../plan/model/route.ts';
import type { CertificateState } from '../cert-manager.ts';
import { advice, alsoInManifest, blamedFor, factsOf, type Advice, type Advisor, type Case } from './case.ts';
import { mountedSecret, repairFromSecret } from './from-secret.ts';
import { remedyFor } from './remedy.ts';
import { restartOf } from './restart.ts';
import { json, objectOf } from './tools.ts';

const CONVERT = 'Or do without cert-manager: install the chart through "webhook-certs convert" (docs/convert.md).';
const INJECTOR = "Check that cert-manager's cainjector runs, and that no sync overwrites the caBundle.";

const kubectlOn = ({ tools }: Case, { namespace, name }: CertificateState, verb: string, ...words: string[]): string =>
  tools.kubectl('-n', namespace, verb, `certificate.cert-manager.io/${name}`, ...words);

export function describeCertificate(state: CertificateState, about: Case): string {
  const { namespace, name, is, why = '' } = state;
  const certificate = `Certificate ${namespace}/${name}`;
  return {
    ready: `${certificate} exists and is ready.`,
    notReady: `${certificate} is not ready (${why}): see "${kubectlOn(about, state, 'describe')}".`,
    missing: `${certificate} does not exist: create it, or correct the annotation that names it.`,
    notInstalled: `${certificate} does not exist, since cert-manager is not installed: install it. ${CONVERT}`,
    unread: `Whether ${certificate} exists and is ready is unknown: ${why}`,
  }[is];
}

/** The annotation names another Certificate than the one whose Secret the pods mount. */
function correctAnnotation(servers: Server[], about: Case): Advice | undefined {
  const { injected, certificates, route, tools } = about;
  const secret = mountedSecret(factsOf(servers, about))?.name;
  const right = certificates.find((each) => each.is === 'ready' && each.secret === secret);
  if (!secret || !right || !injected || injected.is === 'unread') return undefined;
  if (injected.namespace === right.namespace && injected.secret === secret) return undefined;
  const source = `${right.namespace}/${right.name}`;
  const cause = `The annotation names Certificate ${injected.namespace}/${injected.name}, but the pods mount the Secret of ${source}.`;
  const command = tools.kubectl(
    'annotate',
    '--overwrite',
    objectOf(route.entry.target),
    `${FROM_CERTIFICATE}=${source}`,
  );
  return advice([cause, 'Correct it.', alsoInManifest(about)], [command]);
}

/** The kubelet takes a minute to deliver a Secret, and many servers never load it, so the pods are restarted too. */
function reissue(words: string, command: string, state: CertificateState, servers: Server[], about: Case): Advice {
  const restart = restartOf(servers, about);
  const issued = kubectlOn(
    about,
    state,
    'wait',
    `--for=jsonpath={.status.revision}=${(state.revision ?? 0) + 1}`,
    '--timeout=5m',
  );
  return advice([words, 'Then restart the pods.', restart.fix], [command, issued, ...restart.commands]);
}

function newCertificate({ reason }: Finding, state: CertificateState, servers: Server[], about: Case): Advice {
  const { host } = about.route.entry;
  const { namespace, name, dnsNames = [], renewalTime = Infinity } = state;
  // Only the controller updates a Certificate's status, and only it acts on a request to renew.
  if (renewalTime < about.now)
    return advice([
      "But its renewal is overdue, so cert-manager's controller does not run, or its issuer fails:",
      `see "${kubectlOn(about, state, 'describe')}". Restart the pods once it is renewed.`,
    ]);
  if (reason === 'NameMissing' && !covers(dnsNames, host)) {
    const patch = kubectlOn(
      about,
      state,
      'patch',
      '--type=merge',
      '-p',
      json({ spec: { dnsNames: [...dnsNames, host] } }),
    );
    return reissue(`Add ${host} to the Certificate's dnsNames. ${alsoInManifest(about)}`, patch, state, servers, about);
  }
  const isLeafEnding = servers.every(({ chain, expires }) => chain && expires === chain[0].notAfter);
  if (['Expired', 'Expiring'].includes(reason) && isLeafEnding)
    return reissue('Have it renewed.', about.tools.cmctl('renew', '-n', namespace, name), state, servers, about);
  return advice(`Its issuer or its spec must change. If its CA ends, use "cmctl renew" on that, and then on this one.`);
}

function withReadyCertificate(finding: Finding, state: CertificateState, servers: Server[], about: Case): Advice {
  const { notAfter = 0 } = state;
  const isReplaced = servers.length > 0 && servers.every(({ chain }) => chain && chain[0].notAfter < notAfter);
  const remedy = remedyFor(finding, about);
  if (remedy === 'agreement') {
    const repair = repairFromSecret(servers, about) ?? advice('If the caBundle is current, restart the pods.');
    return advice(
      [isReplaced ? 'The pods have not loaded its latest certificate.' : INJECTOR, repair.fix],
      repair.commands,
    );
  }
  if (remedy === 'certificate' && !isReplaced) return newCertificate(finding, state, servers, about);
  const restart = restartOf(servers, about);
  return advice(
    ['It has been renewed, and the pods have not loaded that: restart them.', restart.fix],
    restart.commands,
  );
}

export const adviseOnCertManager: Advisor = (finding, about) => {
  const { injected } = about;
  const servers = blamedFor(finding, about);
  const remedy = remedyFor(finding, about);
  const corrected = remedy === 'agreement' ? correctAnnotation(servers, about) : undefined;
  if (corrected) return corrected;
  const source = injected ? describeCertificate(injected, about) : 'cert-manager injects the caBundle.';
  if (injected?.is === 'ready') {
    const { fix, commands } = withReadyCertificate(finding, injected, servers, about);
    return advice([source, fix], commands);
  }
  const isExplained = injected !== undefined && injected.is !== 'unread';
  const renew = 'If cert-manager has renewed it, restart the pods. If not, use "cmctl renew", also for its CA.';
  if (remedy === 'certificate') return advice([source, !isExplained && renew]);
  const repair = remedy === 'restart' ? restartOf(servers, about) : repairFromSecret(servers, about);
  const hint =
    remedy === 'restart' ? finding.fix : !isExplained && `${INJECTOR} If the caBundle is current, restart the pods.`;
  return advice([source, hint, repair?.fix], repair?.commands);
};
