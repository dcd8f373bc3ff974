// Many charts hold rights on cert-manager's API for a feature that is off, so those alone stop nothing.
import type { Input } from '../input.ts';
import { describe } from '../manifests.ts';
import type { Report } from '../report.ts';
import { rolesOnCertManager } from '../roles.ts';

export function warnOfCertManagerRights(input: Input, report: Report): void {
  const roles = rolesOnCertManager(input);
  if (roles.length === 0) return;
  report.warn(
    'CertManagerRights',
    `The chart keeps rights on cert-manager's API, in ${roles.map(describe).join(', ')}. Its operator may create ` +
      'Certificates while it runs, and a feature that does so still needs cert-manager.',
  );
}
