// Whether a runner's account may do what a renewal needs. The API server is asked, since any role may grant that.
import { KINDS } from '../../cluster/targets/kinds.ts';
import { METADATA_ONLY, type Client } from '../../kube/client.ts';
import { hasStatus } from '../../kube/errors.ts';
import { namespaced } from '../../kube/objects.ts';
import type { Right } from '../../kube/rights.ts';
import { someOf } from '../../lib/lists.ts';
import { SECOND } from '../../lib/time.ts';
import { takingTurns } from '../../lib/turns.ts';
import type { Target } from '../../plan/model/observed.ts';
import { isAllowed, MOST_REVIEWS } from '../../settings/release/review.ts';
import { hasValue, type Obstacle, type Runner } from '../../settings/release/runners.ts';

const RESTORE = 'Upgrade the release to restore it, or if you provide the account and its roles, correct those.';

function neededRights(runner: Runner, targets: readonly Target[]): Right[] {
  const { namespace, values } = runner;
  const secret = String(values.secret);
  const caSecret = typeof values['ca-secret'] === 'string' ? values['ca-secret'] : `${secret}-ca`;
  const onSecret = (name: string, verbs: string[]): Right[] =>
    verbs.map((verb) => ({ verb, group: '', resource: 'secrets', namespace, name }));
  // A run by hand may have been told of more targets than the runner is.
  const onTargets = targets
    .filter(
      ({ ref, registration }) => !ref.cluster && (registration ?? hasValue(runner, KINDS[ref.kind].flag, ref.name)),
    )
    .flatMap(({ ref: { kind, name } }) => {
      const { apiVersion, resource } = KINDS[kind];
      return ['get', 'patch'].map((verb) => ({ verb, group: apiVersion.replace(/\/.*/, ''), resource, name }));
    });
  return [
    ...onSecret(secret, values.provided === true ? ['get'] : ['get', 'update']),
    ...onSecret(caSecret, ['get', 'update']),
    ...onTargets,
  ];
}

async function mayExist(client: Client, { namespace, account }: Runner): Promise<boolean> {
  try {
    return (await client.get(namespaced(namespace, 'serviceaccounts', account), METADATA_ONLY)) !== undefined;
  } catch (error) {
    if (hasStatus(error, 403)) return true;
    throw error;
  }
}

export async function whyNotAllowed(
  client: Client,
  runner: Runner,
  targets: readonly Target[],
): Promise<Obstacle | undefined> {
  const account = `its ServiceAccount ${runner.account}`;
  if (!(await mayExist(client, runner))) return { fault: `cannot renew: ${account} does not exist`, advice: RESTORE };
  const inTurn = takingTurns(MOST_REVIEWS, SECOND);
  const rights = neededRights(runner, targets);
  const allowed = await Promise.all(rights.map((right) => inTurn(() => isAllowed(client, runner, right))));
  const missing = rights.filter((_, index) => !allowed[index]);
  if (missing.length === 0) return undefined;
  const role = missing.some(({ namespace }) => namespace) ? 'Role' : 'ClusterRole';
  const list = someOf(missing.map(({ verb, resource, name = '' }) => `${verb} ${resource}/${name}`));
  return {
    fault: `cannot renew: ${account} may not ${list}`,
    advice: `Its ${role} or ${role}Binding is gone or changed. ${RESTORE}`,
  };
}
