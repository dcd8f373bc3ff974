// A run expects the pods behind a Service to serve that Service's certificate, so each Service goes to one member of
// a group. The others keep its names.
import { unique } from '../../lib/lists.ts';
import { asList, asMap, asText, dig, type ValueMap } from '../../lib/yaml/value.ts';
import { isOnlyForClients } from '../cert-manager/spec.ts';
import { hasTargets } from '../named-targets.ts';
import { namesOfService } from '../names.ts';
import { servicesIn, type Group, type Replacement } from '../replacement.ts';

export const isProbed = ({ values }: Replacement): boolean => dig(values, 'reload', 'probe') !== false;

/** Whether targets call it, and an earlier member too, at one Service. Its ports then serve different certificates. */
export function sharesCalledService(member: Replacement, members: Group): boolean {
  const earlier = members.slice(0, members.indexOf(member)).flatMap(({ values }) => servicesIn(values));
  return hasTargets(member) && servicesIn(member.values).some((name) => earlier.includes(name));
}

function withOnly(kept: string[], { leaf, values }: Replacement, { clusterDomain }: ValueMap): ValueMap {
  const namesOfAll = (services: string[], domain: string): string[] =>
    services.flatMap((name) => namesOfService(name, leaf.namespace, domain));
  const given = namesOfAll(kept, asText(clusterDomain));
  const lost = namesOfAll(servicesIn(values), asText(values.clusterDomain)).filter((name) => !given.includes(name));
  if (lost.length === 0) return values;
  const [name, ...others] = kept;
  return {
    ...values,
    service: { ...asMap(values.service), name, additionalNames: others.length > 0 ? others : undefined },
    certificate: {
      ...asMap(values.certificate),
      dnsNames: unique([...lost, ...asList(dig(values, 'certificate', 'dnsNames'))]),
    },
  };
}

/** The Services at which a run can expect this certificate. */
function servedBy(member: Replacement): string[] {
  // A name may only look like a Service's, and a client's pods serve something else.
  const isServed = hasTargets(member) || (isProbed(member) && !isOnlyForClients(member.leaf.spec));
  return isServed ? servicesIn(member.values) : [];
}

/** Where two are served at one Service, only a target tells which of them its port has. */
function keptBy(member: Replacement, members: Group): string[] {
  if (members.length === 1) return servicesIn(member.values);
  const rivals = hasTargets(member)
    ? members.slice(0, members.indexOf(member))
    : members.filter((each) => each !== member);
  return servedBy(member).filter((name) => !rivals.flatMap(servedBy).includes(name));
}

/** `runner` has the values of their release. */
export function withServicesShared(members: Group, runner: ValueMap): Group {
  return members.map((member) => ({ ...member, values: withOnly(keptBy(member, members), member, runner) })) as Group;
}
