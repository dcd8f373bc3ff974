// How the CAs in a caBundle differ from those that it should hold. Their order and their bytes do not count.
import type { Certificate } from '../../pki/certificate.ts';

/** A summary knows no more of a CA than this. */
type Ca = Pick<Certificate, 'fingerprint'>;

/** Those of `cas` that are not among `others`. */
export function casNotIn<T extends Ca>(cas: readonly T[], others: readonly Ca[]): T[] {
  const known = new Set(others.map(({ fingerprint }) => fingerprint));
  return cas.filter(({ fingerprint }) => !known.has(fingerprint));
}

export function areSameCas(held: readonly Ca[], wanted: readonly Ca[]): boolean {
  return casNotIn(wanted, held).length === 0 && casNotIn(held, wanted).length === 0;
}
