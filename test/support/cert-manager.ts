// cert-manager's own controller and injector, as pods of the throwaway cluster. Its webhook, which only checks its own
// objects, does not run.
import { join } from 'node:path';
import { run, until } from './process.ts';
import { api } from './release.ts';

const CRDS = join(process.env.PEERS, 'cert-manager', 'crds');
const NAME = 'cert-manager';
const PROGRAMS = ['controller', 'cainjector'];
const objects = api.within(NAME);

function deploy(program) {
  const labels = { app: program };
  const containers = [{ name: program, image: 'localhost/cert-manager:test', command: [`/${program}`] }];
  const template = { metadata: { labels }, spec: { containers, terminationGracePeriodSeconds: 0 } };
  return objects.create('Deployment', program, { spec: { selector: { matchLabels: labels }, template } });
}

const untilPods = (count) =>
  until(`${count} pods of cert-manager`, async () => {
    const pods = await objects.list('Pod');
    return pods.length === count && pods.every(({ status }) => status.phase === 'Running');
  });

export async function startCertManager() {
  await run('kubectl', ['apply', '--server-side', '-f', CRDS]);
  await run('kubectl', ['wait', '--for=condition=Established', '-f', CRDS]);
  if (!(await objects.get('Namespace', NAME))) await objects.create('Namespace', NAME);
  await objects.create('ClusterRoleBinding', NAME, {
    roleRef: { kind: 'ClusterRole', name: 'cluster-admin' },
    subjects: [{ kind: 'ServiceAccount', namespace: NAME, name: 'default' }],
  });
  await Promise.all(PROGRAMS.map(deploy));
  await untilPods(2);
}

export async function scaleController(replicas) {
  await objects.patch('Deployment', 'controller', { spec: { replicas } });
  await untilPods(1 + replicas);
}

export async function stopCertManager() {
  await Promise.all(PROGRAMS.map((program) => objects.delete('Deployment', program)));
  await Promise.all([objects.delete('ClusterRoleBinding', NAME), run('kubectl', ['delete', '-f', CRDS]), untilPods(0)]);
}

/** The Issuers and Certificates of one namespace. */
export function certManagerIn(namespace) {
  const pathOf = (kind, name = '') => `/apis/cert-manager.io/v1/namespaces/${namespace}/${kind.toLowerCase()}s/${name}`;
  const get = (name) => api.must('GET', pathOf('Certificate', name));
  return {
    get,
    list: async () => (await api.must('GET', pathOf('Certificate'))).items,
    create: (kind, name, spec) =>
      api.must('POST', pathOf(kind), { apiVersion: 'cert-manager.io/v1', kind, metadata: { name }, spec }),
    change: (name, spec) => api.must('PATCH', pathOf('Certificate', name), { spec }, 'application/merge-patch+json'),
    untilReady: (name) =>
      until(`Certificate ${namespace}/${name} to be ready`, async () => {
        const { metadata, status } = await get(name);
        const ready = status.conditions.find(({ type }) => type === 'Ready');
        return ready.status === 'True' && ready.observedGeneration === metadata.generation;
      }),
  };
}

/** What `cmctl renew -n NAMESPACE NAME` does, as a shell script. It stands in for cmctl. */
export const CMCTL = `[ "$1" = renew ] && shift && kubectl patch certificate.cert-manager.io "$@" --subresource=status \\
  --type=json -p '[{"op": "add", "path": "/status/conditions/-", "value": {"type": "Issuing", "status": "True",
  "reason": "ManuallyTriggered", "lastTransitionTime": "'"$(date -u +%FT%TZ)"'"}}]'`;
