// An operator with a controller for cert-manager's own Certificates watches them from its start, and exits without
// their CRD. One that only creates Certificates has no use for these two rights.
import { CERT_MANAGER_GROUPS, type Input } from '../input.ts';
import { describe, type Manifest } from '../manifests.ts';
import type { Report } from '../report.ts';
import { rolesNaming } from '../roles.ts';

export function checkCertificateController(input: Input, report: Report): void {
  const updating = (resource: string): Manifest[] =>
    rolesNaming({ apiGroups: CERT_MANAGER_GROUPS, resources: [resource], verbs: ['update'] }, input);
  const role = updating('certificates/status').find((each) => updating('certificates/finalizers').includes(each));
  const hasCrd = input.manifests.some(
    ({ kind, name }) => kind === 'CustomResourceDefinition' && name === 'certificates.cert-manager.io',
  );
  if (!role || hasCrd) return;
  report.refuse(
    'CertificateController',
    `${describe(role)} may update certificates/status and certificates/finalizers, so the chart's operator seems to ` +
      "have a controller for cert-manager's Certificates, and would not start without their CRD. Keep cert-manager, " +
      'or install its CRDs alone and go on.',
  );
}
