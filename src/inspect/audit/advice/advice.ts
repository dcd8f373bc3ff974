// What to do about a finding: the smallest repair as commands, and in words what a person must weigh.
import { isAboutTrust, type Reason } from '../../../plan/model/finding.ts';
import { advice, type Advisor } from './case.ts';
import { describeCertificate } from './cert-manager.ts';
import { adviseExempting } from './exemption.ts';
import {
  adviseOnMissingService,
  adviseOnNoPod,
  adviseOnPort,
  adviseOnRouting,
  adviseOnSelector,
  redirect,
} from './route.ts';
import { adviseOnTrust } from './trust.ts';

/** Any other finding has the words that its judge gave it. */
const ADVISORS: Partial<Record<Reason, Advisor>> = {
  ServiceMissing: adviseOnMissingService,
  PortMissing: adviseOnPort,
  PortClosed: adviseOnPort,
  NotTls: adviseOnPort,
  NoReadyPod: adviseOnNoPod,
  SelectorTooWide: adviseOnSelector,
  DependsOnRouting: adviseOnRouting,
};
const EXEMPTED: Reason[] = ['SelfBlocking', 'ReachesSystem'];

const isOfCertificate = (reason: Reason): boolean => isAboutTrust(reason) || reason === 'StalePod';

/** Whether its advice depends on more than the route shows. */
export const needsClues = (reason: Reason): boolean =>
  reason in ADVISORS || (isOfCertificate(reason) && reason !== 'SkipsVerification');

export const adviceOn: Advisor = (finding, about) => {
  const { reason, level } = finding;
  const { injected, route } = about;
  // The certificate may be right, and the entry call an old name.
  const redirected = reason === 'NameMissing' && !route.entry.keeper ? redirect(about) : undefined;
  if (isOfCertificate(reason)) return redirected ?? adviseOnTrust(finding, about);
  if (EXEMPTED.includes(reason)) return adviseExempting(finding, about);
  const { fix, commands } = ADVISORS[reason]?.(finding, about) ?? advice(finding.fix);
  // Pods that mount the Secret of a Certificate cannot start without it.
  const mayExplain = level === 'error' && commands.length === 0 && !route.entry.neighbour;
  return advice([fix, mayExplain && injected && describeCertificate(injected, about)], commands);
};
