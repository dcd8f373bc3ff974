import { InputError } from '../../lib/errors.ts';
import type { KeyPair } from '../../pki/certificate.ts';
import { keyToPem } from '../../pki/private-key.ts';
import type { Observed } from '../../plan/model/observed.ts';
import { emptyRecord, type CaRecord } from '../../plan/model/record.ts';
import type { IssuerChoice } from '../../settings/settings.ts';
import { MaterialError, orFault, readKeyPair } from './key-pair.ts';
import { bytesOf, checkRole, hasOurFormat, secretName, toBase64, type Secret, type SecretContent } from './secret.ts';
import { decodeRecord, encodeRecord } from './stored-record.ts';

const STATE_KEY = 'state.json';
const SLOTS = ['ca', 'previous-ca'];

export function decodeCaSecret(secret: Secret): Pick<Observed, 'record' | 'recordDamage'> {
  checkRole(secret, 'ca');
  const stored = decodeRecord(bytesOf(secret, STATE_KEY).toString());
  if (!hasOurFormat(secret) && !stored) {
    throw new InputError(
      `${secretName(secret)} exists and was not made by webhook-certs. Choose another name for ours with secret.caName (--ca-secret); ` +
        'to sign with that CA, also name it in issuer.secretName (--issuer-secret).',
    );
  }
  const pairs = SLOTS.filter((slot) => secret.data?.[`${slot}.crt`] ?? secret.data?.[`${slot}.key`]).map((slot) =>
    orFault(() => readKeyPair(secret, `${slot}.crt`, `${slot}.key`)),
  );
  const faults = pairs.filter((pair) => pair instanceof MaterialError).map(({ fault }) => fault);
  const ownCas = pairs.filter((pair): pair is KeyPair => !(pair instanceof MaterialError));
  const damage = [...faults, ...(stored ? [] : [`${STATE_KEY} cannot be read`])].join('; ');
  return { record: { ...(stored ?? emptyRecord({ type: 'own' })), ownCas }, recordDamage: damage || undefined };
}

export function encodeCaSecret(record: CaRecord): SecretContent {
  const data: SecretContent['data'] = { [STATE_KEY]: toBase64(encodeRecord(record)) };
  SLOTS.forEach((slot, index) => {
    const ca = record.ownCas[index];
    data[`${slot}.crt`] = ca && toBase64(ca.chain[0].pem);
    data[`${slot}.key`] = ca && toBase64(keyToPem(ca.key));
  });
  return { role: 'ca', data };
}

/** What a CA Secret says of the settings that it was written with. Undefined when its record is missing or damaged. */
export function recordIn(
  secret: Secret | undefined,
): (Pick<CaRecord, 'tokens' | 'bundleSecret' | 'targets' | 'additional'> & { issuer: IssuerChoice }) | undefined {
  const record = secret && decodeRecord(bytesOf(secret, STATE_KEY).toString());
  if (!record) return undefined;
  return {
    issuer: { type: record.issuer, secret: record.issuerSecret },
    tokens: record.tokens,
    targets: record.targets,
    bundleSecret: record.bundleSecret,
    additional: record.additional,
  };
}
