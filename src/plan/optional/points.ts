// Where the optional parts enter a plan. Each does nothing in a release without its feature, so a reader of the core
// can skip this folder:
//
// - fill-policy.ts: the Secret from which an admission policy fills in a missing caBundle (--bundle-secret)
// - registration.ts: webhook configurations that a Job creates once the pods serve (--register-from)
// - helm-rendered.ts: a certificate that Helm rendered before the switch, and may roll back to
// - helm-takes-over.ts: a Helm command that is taking webhook-certs out of the release
// - hand-over.ts: the certificate that `leave` moves the pods to
//
// Apart from these points, the core only asks `isAsHelmLeftIt`, in order to change less than it otherwise would.
import type { CertificateSituation } from '../situation.ts';
import { awaitBundleSecret, bundleSecretFindings, planBundleSecret, recordBundleSecret } from './fill-policy.ts';
import { awaitPods, planSuccessor, whyNotHandOver } from './hand-over.ts';
import { whyNotRestore } from './helm-rendered.ts';
import { planStandingBack } from './helm-takes-over.ts';
import { planRegistration } from './registration.ts';

/** In the order in which a plan reaches them. */
export const OPTIONAL = {
  /** A reason to write nothing. */
  whyStop: (situation: CertificateSituation) => whyNotRestore(situation) ?? whyNotHandOver(situation),
  /** A plan in place of the usual one. */
  instead: planStandingBack,
  /** What else the record remembers. */
  remember: recordBundleSecret,
  /** Takes a CA's publication back before it is recorded. */
  delayPublishing: awaitBundleSecret,
  /** Reported whatever the plan writes. */
  findings: bundleSecretFindings,
  /** Writes between the record and the bundles. */
  beforeBundles: planBundleSecret,
  /** Writes between the bundles and the serving Secret. */
  beforeServing: planSuccessor,
  /** More that a certificate's pods must do. */
  afterReload: awaitPods,
  /** Writes after those for the pods. */
  afterPods: planRegistration,
};
