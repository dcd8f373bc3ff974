// Taking namespaces out of a webhook's reach.
import { mayBlockRollout } from '../../../cluster/targets/self-blocking.ts';
import { unique } from '../../../lib/lists.ts';
import type { Labels } from '../../../lib/selectors.ts';
import { isTrusted } from '../../../plan/judge/route.ts';
import { namespacesReached } from '../system-writes.ts';
import { advice, alsoInManifest, type Advisor, type Case, type Examined } from './case.ts';
import { patchEntry, webhookPointer, type PatchOperation, type Tools } from './tools.ts';

const NAME_LABEL = 'kubernetes.io/metadata.name';

/** All at once, so that no command for one finding undoes that for another. */
function toExempt({ entry, findings, systemReach }: Examined, alsoOwn: boolean): string[] {
  const has = (wanted: string): boolean => findings.some(({ reason, level }) => reason === wanted && level !== 'info');
  const own = entry.service && (alsoOwn || has('SelfBlocking')) ? [entry.service.namespace] : [];
  return unique([...own, ...(has('ReachesSystem') ? namespacesReached(systemReach) : [])]);
}

function exempt(tools: Tools, { entry }: Examined, namespaces: string[]): string {
  const expression = { key: NAME_LABEL, operator: 'NotIn', values: namespaces };
  const path = `${webhookPointer(entry)}/namespaceSelector/matchExpressions`;
  const operation: PatchOperation = entry.scope?.namespaceSelector?.matchExpressions
    ? { op: 'add', path: `${path}/-`, value: expression }
    : { op: 'add', path, value: [expression] };
  return patchEntry(tools, entry, [operation]);
}

export const adviseExempting: Advisor = ({ fix, level }, about) => {
  const { route, tools } = about;
  const { controller, scope } = route.entry;
  const namespaces = toExempt(route, false);
  if (level === 'info') return advice('Check that they do, or exempt those namespaces with a namespaceSelector.');
  const what = `Exempt ${namespaces.join(' and ')} with a namespaceSelector. The webhook then checks nothing there.`;
  if (controller) return advice([what, `Set that in the settings of ${controller.name}, which may undo an edit.`]);
  // Nothing would be left of a webhook that is only for that namespace.
  if (namespaces.includes(scope?.namespaceSelector?.matchLabels?.[NAME_LABEL] ?? ''))
    return advice(fix ?? 'Narrow its rules or its objectSelector.');
  return advice([what, alsoInManifest(about)], [exempt(tools, route, namespaces)]);
};

/** What must come before new pods, where a webhook that is down would refuse its own. */
export function unblocking({ peers, tools, namespaceLabels }: Case, podLabels: Labels): string[] {
  return peers
    .filter(
      ({ entry: { scope }, servers }) =>
        scope && !servers.some(isTrusted) && mayBlockRollout(scope, podLabels, namespaceLabels),
    )
    .map((peer) => exempt(tools, peer, toExempt(peer, true)));
}

export const UNBLOCKS = 'The webhook would refuse its own new pods, so the commands first exempt its namespace.';
