// An operator that may use cert-manager's API may create Certificates while it runs, which no converter sees.
import { asList, asText, dig, type Value } from '../../lib/yaml/value.ts';
import { CERT_MANAGER_GROUPS, type Input } from '../input.ts';
import { describe, type Manifest } from '../manifests.ts';
import type { Report } from '../report.ts';

const isOnCertManager = (rule: Value): boolean =>
  asList(dig(rule, 'apiGroups')).some((group) => CERT_MANAGER_GROUPS.includes(asText(group)));

/** The Role of an earlier conversion may only look whether a Certificate is gone. */
const isOurs = ({ content }: Manifest): boolean =>
  dig(content, 'metadata', 'labels', 'app.kubernetes.io/name') === 'webhook-certs';

export function warnOfCertManagerRights({ manifests }: Input, report: Report): void {
  const roles = manifests
    .filter((manifest) => !isOurs(manifest))
    .filter(
      ({ group, content }) => group === 'rbac.authorization.k8s.io' && asList(content.rules).some(isOnCertManager),
    );
  if (roles.length === 0) return;
  report.warn(
    'CertManagerRights',
    `The chart keeps rights on cert-manager's API, in ${roles.map(describe).join(', ')}. Its operator may create ` +
      'Certificates while it runs, and a feature that does so still needs cert-manager.',
  );
}
