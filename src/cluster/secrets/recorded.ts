import type { TrustState } from '../../plan/model/trust.ts';
import type { IssuerChoice } from '../../settings/settings.ts';
import { bytesOf, type Secret } from './secret.ts';
import { decodeTrustRecord } from './trust-record.ts';

/** What a CA Secret says of the settings that it was written with. Undefined when its record is missing or damaged. */
export function recordIn(
  secret: Secret | undefined,
): (Pick<TrustState, 'tokens' | 'bundleSecret' | 'targets'> & { issuer: IssuerChoice }) | undefined {
  const record = secret && decodeTrustRecord(bytesOf(secret, 'state.json').toString());
  if (!record) return undefined;
  return {
    issuer: { type: record.issuer, secret: record.issuerSecret },
    tokens: record.tokens,
    targets: record.targets,
    bundleSecret: record.bundleSecret,
  };
}
