// Some charts render their Certificate only where the cluster has cert-manager's API, and mount its Secret anyway.
import { callsOf } from '../cert-manager/calls.ts';
import { injectRequestOf } from '../cert-manager/injections.ts';
import { isCertManagers, type Input } from '../input.ts';
import { describe } from '../manifests.ts';
import type { Report } from '../report.ts';
import { missingSecrets, serversOf } from '../workloads.ts';

export function checkCertificateIsRendered(input: Input, report: Report): void {
  if (input.manifests.some(isCertManagers)) return;
  for (const call of input.manifests.filter(injectRequestOf).flatMap(callsOf))
    for (const pods of serversOf(call, input)) {
      const missing = missingSecrets(pods, input);
      if (missing.length === 0) continue;
      report.refuse(
        'NoCertificate',
        `${describe(call.target)} asks cert-manager for its caBundle, and ${describe(pods.manifest)} needs Secret ` +
          `${missing.join(', ')}, but the input has no Certificate. The chart may render one only where it sees ` +
          "cert-manager's API. Install cert-manager's CRDs alone, or convert the output of " +
          '"helm template --api-versions cert-manager.io/v1" and apply that with kubectl.',
      );
    }
}
