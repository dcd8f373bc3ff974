import type { Certificate, KeyPair } from '../../pki/certificate.ts';
import type { FlagValues } from '../../settings/reader.ts';
import type { IssuerChoice, Settings } from '../../settings/settings.ts';
import type { Observed, ObservedCertificate, UserMaterial } from '../model/observed.ts';
import type { CaRecord } from '../model/record.ts';

/** The certificates that the user must keep valid, and the Secret and key that hold them. */
export interface UserChain {
  place: string;
  links: readonly Certificate[];
}

/** Where the serving certificate and its CA come from. The rest of the planner never asks which issuer it has. */
export interface Issuer {
  /** We create the CA, and replace it. */
  makesCa: boolean;
  /** We write the serving Secret. */
  makesCertificate: boolean;
  /** A good certificate that someone else made stays until it has to be reissued anyway. */
  keepsAdopted: boolean;
  /** The flags that choose this issuer. */
  flags(choice: IssuerChoice): FlagValues;
  describeFlags(choice: IssuerChoice): string;
  /** The CA that should sign from now on. */
  signer(record: CaRecord | undefined, user: UserMaterial | undefined): KeyPair | undefined;
  /** The CAs that stay trusted when all changes are over. */
  anchors(record: CaRecord | undefined, user: UserMaterial | undefined): readonly Certificate[];
  /** The Secret and key that hold the CA, for messages. */
  caPlace(settings: Settings): string;
  userChain(settings: Settings, observed: Observed & ObservedCertificate): UserChain;
}
