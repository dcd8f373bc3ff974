// What to do about a finding, in terms of the tool that manages the entry. No I/O.
import type { TargetEntry } from '../../plan/model/entry.ts';
import { isAboutTrust, type Finding, type Reason } from '../../plan/model/finding.ts';
import { certificateOf, type CertificateState } from './cert-manager.ts';
import type { Management, Manager } from './manager.ts';

export type ManagedEntry = TargetEntry & Management;

type Advisor = (entry: ManagedEntry, reason: Reason, certificate?: CertificateState) => string;

const SWITCH = 'webhook-certs would renew it and keep the caBundle in step: add it to the chart (docs/switching.md).';
const CONVERT = 'Or do without cert-manager: install the chart through "webhook-certs convert" (docs/convert.md).';

const needsNewCertificate = (reason: Reason): boolean =>
  ['NameMissing', 'Expired', 'Expiring', 'NotYetValid'].includes(reason);

function upgradeOf({ helmRelease }: ManagedEntry): string {
  return helmRelease ? `upgrade Helm release ${helmRelease.name} in ${helmRelease.namespace}` : 'upgrade its release';
}

function describeCertificate(certificate: string, { is, why = '' }: CertificateState): string {
  const [namespace = '', name = ''] = certificate.split('/');
  return {
    ready: `Certificate ${certificate} exists and is ready.`,
    notReady: `Certificate ${certificate} is not ready (${why}): see "kubectl -n ${namespace} describe certificate ${name}".`,
    missing: `Certificate ${certificate} does not exist: create it, or correct the annotation that names it.`,
    notInstalled: `Certificate ${certificate} does not exist, since cert-manager is not installed: install it. ${CONVERT}`,
    unread: `Whether Certificate ${certificate} exists and is ready is unknown: ${why}`,
  }[is];
}

const adviseOnCertManager: Advisor = (entry, reason, state) => {
  const certificate = certificateOf(entry);
  const source = certificate && state ? describeCertificate(certificate, state) : 'cert-manager injects the caBundle.';
  if (state && state.is !== 'ready' && state.is !== 'unread') return source;
  if (reason === 'NameMissing') return `${source} Add ${entry.host} to the Certificate's dnsNames.`;
  if (needsNewCertificate(reason))
    return `${source} If cert-manager has renewed it, restart the pods. If not, use "cmctl renew", also for its CA.`;
  const restart = reason === 'Untrusted' ? ' If the caBundle is current, restart the pods.' : '';
  return `${source} Check that cert-manager's cainjector runs, and that no sync overwrites the caBundle.${restart}`;
};

const ADVISORS: Record<Manager, Advisor> = {
  // Without the Secret, a certificate that was not renewed looks the same as one that a pod did not load.
  'webhook-certs': ({ service }, reason) => {
    const where = service ? `-n ${service.namespace}` : '-A';
    const see = `See why with "webhook-certs status ${where}".`;
    const reconcile = `"webhook-certs reconcile${service ? ` ${where}` : ''}"`;
    if (reason === 'BundleMissing' || reason === 'BundleUnreadable') return `${see} ${reconcile} mends the caBundle.`;
    return `${see} If a pod serves a certificate that was replaced, restart the pod. If not, ${reconcile} renews it and mends the caBundle.`;
  },
  'cert-manager': adviseOnCertManager,
  openshift: () =>
    "OpenShift's service CA injects the caBundle. Check the Service's serving-cert-secret-name annotation, " +
    'delete that Secret to have it issued anew, and restart the pods.',
  certgen: (entry, reason) => {
    const remove = needsNewCertificate(reason) ? 'Delete its Secret, ' : 'To run its Jobs again, ';
    return `kube-webhook-certgen made the certificate once, and nothing renews it. ${remove}${upgradeOf(entry)}, and restart the pods. ${SWITCH}`;
  },
  helm: (entry, reason) => {
    const origin = 'Helm rendered the caBundle, as with genCA, and nothing renews it.';
    const steps = needsNewCertificate(reason)
      ? `Delete its Secret, ${upgradeOf(entry)}, and restart the pods.`
      : `An upgrade may have made a new CA: restart the pods. If that does not help, ${upgradeOf(entry)} first.`;
    return `${origin} ${steps} ${SWITCH}`;
  },
  unknown: ({ host }, reason) => {
    const steps = needsNewCertificate(reason)
      ? `Give the server a new certificate for ${host}, and put its CA into the caBundle.`
      : "Put the CA of the server's certificate into the caBundle, as base64 of its PEM, or run again what should do that.";
    return `${steps} ${SWITCH}`;
  },
};

export function adviceFor(entry: ManagedEntry, { reason, fix, level }: Finding, state?: CertificateState): string {
  if (reason === 'SkipsVerification')
    return 'Give it a caBundle instead. webhook-certs does that for the names in targets.apiServices.';
  if (isAboutTrust(reason)) return ADVISORS[entry.manager](entry, reason, state);
  // Pods that mount the Secret of a Certificate cannot start without it.
  const certificate = level === 'error' ? certificateOf(entry) : undefined;
  const ofCertificate = certificate && state && describeCertificate(certificate, state);
  const isMadeOnce = reason === 'StalePod' && ['helm', 'certgen'].includes(entry.manager);
  return [fix, ofCertificate, isMadeOnce && `The chart made the certificate, and nothing renews it. ${SWITCH}`]
    .filter(Boolean)
    .join(' ');
}
