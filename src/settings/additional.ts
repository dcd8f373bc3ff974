// An additional certificate on a command line: a JSON object of the flags that a certificate has for itself.
import * as v from 'valibot';
import type { FlagValues, Format } from './reader.ts';

export const ADDITIONAL_FLAG = 'additional-certificate';

const CERTIFICATE_FLAGS = [
  'secret',
  'secret-label',
  'secret-annotation',
  'extra-certificate-key',
  'extra-private-key-key',
  'extra-ca-key',
  'service',
  'additional-service',
  'dns-name',
  'ip-address',
  'subject',
  'usage',
  'key-algorithm',
  'key-encoding',
  'cert-validity',
  'cert-renew-before',
  'restart',
];

const SCHEMA = v.pipe(
  v.string(),
  v.parseJson(),
  v.record(v.picklist(CERTIFICATE_FLAGS), v.union([v.string(), v.array(v.string())])),
);

/** Undefined when the text is not such an object. */
export function flagsOfAdditional(text: unknown): FlagValues | undefined {
  const parsed = v.safeParse(SCHEMA, text);
  return parsed.success ? parsed.output : undefined;
}

export const additionalFormat: Format = {
  test: (text) => flagsOfAdditional(text) !== undefined,
  expected: `JSON such as {"secret":"client-tls","usage":["client auth"]}, with keys among ${CERTIFICATE_FLAGS.join(', ')}`,
};

/** The flags of each certificate in a command line, the first one's first. */
export function flagsPerCertificate(values: FlagValues): FlagValues[] {
  return [
    values,
    ...[values[ADDITIONAL_FLAG]]
      .flat()
      .map(flagsOfAdditional)
      .filter((each) => each !== undefined),
  ];
}
