import type { Successor } from '../model/successor.ts';
import type { Issuer } from './issuer.ts';
import { ownIssuer } from './own.ts';

/** In place of the release's issuer, for the one run of `leave`. It is never recorded, so a release that stays goes on. */
export const successorIssuer = (successors: Successor[]): Issuer => ({
  ...ownIssuer,
  makesCa: false,
  signer: () => undefined,
  anchors: () => successors.flatMap(({ cas }) => cas),
});
