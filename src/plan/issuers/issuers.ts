import type { IssuerChoice, Settings } from '../../settings/settings.ts';
import { caIssuer } from './ca.ts';
import type { Issuer } from './issuer.ts';
import { ownIssuer } from './own.ts';
import { providedIssuer } from './provided.ts';

export const ISSUERS: Record<IssuerChoice['type'], Issuer> = { own: ownIssuer, ca: caIssuer, provided: providedIssuer };

export const issuerOf = ({ issuer }: Pick<Settings, 'issuer'>): Issuer => ISSUERS[issuer.type];
