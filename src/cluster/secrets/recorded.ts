import type { CaRecord } from '../../plan/model/record.ts';
import type { IssuerChoice } from '../../settings/settings.ts';
import { bytesOf, type Secret } from './secret.ts';
import { decodeRecord } from './stored-record.ts';

/** What a CA Secret says of the settings that it was written with. Undefined when its record is missing or damaged. */
export function recordIn(
  secret: Secret | undefined,
): (Pick<CaRecord, 'tokens' | 'bundleSecret' | 'targets'> & { issuer: IssuerChoice }) | undefined {
  const record = secret && decodeRecord(bytesOf(secret, 'state.json').toString());
  if (!record) return undefined;
  return {
    issuer: { type: record.issuer, secret: record.issuerSecret },
    tokens: record.tokens,
    targets: record.targets,
    bundleSecret: record.bundleSecret,
  };
}
