import type { Issuer } from './issuer.ts';

/** A CA of ours, kept in the CA Secret. */
export const ownIssuer: Issuer = {
  makesCa: true,
  makesCertificate: true,
  keepsAdopted: true,
  flags: () => ({}),
  describeFlags: () => 'neither --issuer-secret nor --provided',
  signer: (record) => record?.ownCas[0],
  anchors: (record) => record?.ownCas[0]?.chain ?? [],
  caPlace: ({ namespace, caSecret }) => `Secret ${namespace}/${caSecret}, key ca.crt`,
  userChain: () => ({ place: '', links: [] }),
};
