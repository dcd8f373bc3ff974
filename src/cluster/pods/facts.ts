// What the objects of pods and namespaces say. They only explain a fault, so one that cannot be read is left out.
import { METADATA_ONLY, type Client } from '../../kube/client.ts';
import { unlessRefused } from '../../kube/errors.ts';
import { listAll } from '../../kube/list.ts';
import { namespaced, type KubeObject, type Metadata } from '../../kube/objects.ts';
import { unique } from '../../lib/lists.ts';
import { onceEach } from '../../lib/once-each.ts';
import type { Labels } from '../../lib/selectors.ts';
import { SECOND } from '../../lib/time.ts';
import { takingTurns } from '../../lib/turns.ts';
import type { PodFacts } from '../../plan/model/route.ts';
import { namespaceLabels } from '../targets/self-blocking.ts';

interface Container {
  name: string;
  image?: string;
  command?: string[];
  args?: string[];
  ports?: { name?: string; containerPort: number; protocol?: string }[];
  volumeMounts?: { name: string; mountPath: string }[];
}

interface SecretSource {
  name?: string;
  secretName?: string;
  items?: { key: string }[];
}

interface Explained {
  reason?: string;
  message?: string;
}

interface PodObject extends KubeObject {
  spec: {
    containers: Container[];
    volumes?: { name: string; secret?: SecretSource; projected?: { sources?: { secret?: SecretSource }[] } }[];
  };
  status?: {
    podIP?: string;
    conditions?: (Explained & { type: string; status: string })[];
    initContainerStatuses?: { state?: { waiting?: Explained } }[];
    containerStatuses?: { state?: { waiting?: Explained } }[];
  };
}

const MOST_REQUESTS = 8;
const PORT_ARGUMENT = /(?:port[= ]|(?:addr|address|listen)[= ]\S*:)(\d{2,5})\b/gi;

const wordsOf = ({ command = [], args = [] }: Container): string[] => [...command, ...args];
const lastPart = (path: string): string => path.slice(path.lastIndexOf('/') + 1);

function ownerOf({ ownerReferences = [], labels = {} }: Metadata): PodFacts['owner'] {
  const owner = ownerReferences.find((each) => 'controller' in each && each.controller === true);
  if (!owner) return undefined;
  // A Deployment names its ReplicaSets by this label, so they need not be read.
  const suffix = `-${labels['pod-template-hash'] ?? '/'}`;
  const isOfDeployment = owner.kind === 'ReplicaSet' && owner.name.endsWith(suffix);
  return isOfDeployment ? { kind: 'Deployment', name: owner.name.slice(0, -suffix.length) } : owner;
}

function portsOf(container: Container): PodFacts['ports'] {
  const declared = (container.ports ?? []).filter(({ protocol = 'TCP' }) => protocol === 'TCP');
  const named = [...wordsOf(container).join(' ').matchAll(PORT_ARGUMENT)].map(([, number]) => Number(number));
  return [
    ...declared.map(({ name, containerPort }) => ({ name, number: containerPort })),
    ...named.filter((number) => number > 0 && number < 2 ** 16).map((number) => ({ number })),
  ];
}

function secretsOf({ spec: { containers, volumes = [] } }: PodObject): PodFacts['secrets'] {
  const words = containers.flatMap(wordsOf);
  return volumes.flatMap(({ name: volume, secret, projected }) => {
    const mounts = containers.flatMap(({ volumeMounts = [] }) => volumeMounts).filter(({ name }) => name === volume);
    const paths = mounts.map(({ mountPath }) => mountPath);
    const files = words.filter((word) => paths.some((path) => word.includes(path))).map(lastPart);
    const sources = [secret, ...(projected?.sources ?? []).map((source) => source.secret)];
    return sources.flatMap((source) => {
      const name = source?.secretName ?? source?.name;
      const keys = source?.items?.map(({ key }) => key) ?? files;
      return name && paths.length > 0 ? [{ name, hints: [...paths, ...keys] }] : [];
    });
  });
}

function troubleOf({ status = {} }: PodObject): string | undefined {
  const { conditions = [], initContainerStatuses = [], containerStatuses = [] } = status;
  const unscheduled = conditions.find(({ type, status }) => type === 'PodScheduled' && status === 'False');
  const waiting = [...initContainerStatuses, ...containerStatuses].find(({ state }) => state?.waiting)?.state?.waiting;
  const cause = unscheduled ?? waiting;
  return cause && [cause.reason, cause.message].filter(Boolean).join(': ');
}

function factsOf(pod: PodObject): PodFacts {
  const { metadata, spec, status } = pod;
  const programsOf = ({ name, image = '', command = [] }: Container): string[] => [
    name,
    lastPart(image).replace(/[:@].*/, ''),
    ...command.slice(0, 1).map(lastPart),
  ];
  return {
    name: metadata.name,
    labels: metadata.labels ?? {},
    owner: ownerOf(metadata),
    images: spec.containers.map(({ image = '' }) => image),
    programs: unique(spec.containers.flatMap(programsOf)),
    ports: spec.containers.flatMap(portsOf),
    secrets: secretsOf(pod),
    address: status?.podIP,
    isReady: status?.conditions?.some((each) => each.type === 'Ready' && each.status === 'True') === true,
    trouble: troubleOf(pod),
  };
}

const byAll = (...names: string[]): string => names.join('/');

/** It reads each object once. */
export class FactsReader {
  readonly ofPod: (namespace: string, name: string) => Promise<PodFacts | undefined>;
  /** But for those that are being deleted. */
  readonly ofAllPods: (namespace: string) => Promise<PodFacts[]>;
  /** Without the right to read it, only the label of its name. */
  readonly ofNamespace: (name: string) => Promise<Labels>;

  constructor(client: Client) {
    const inTurn = takingTurns(MOST_REQUESTS, SECOND);
    const get = <T>(path: string, accept?: string): Promise<T | undefined> =>
      inTurn(() => client.get<T>(path, accept)).catch(unlessRefused);
    this.ofPod = onceEach(byAll, async (namespace, name) => {
      const pod = await get<PodObject>(namespaced(namespace, 'pods', name));
      return pod && factsOf(pod);
    });
    this.ofAllPods = onceEach(byAll, async (namespace) => {
      const keep = (pod: PodObject): PodFacts[] => (pod.metadata.deletionTimestamp ? [] : [factsOf(pod)]);
      return (await listAll(client, { group: 'api/v1', resource: 'pods', namespace }, keep).catch(unlessRefused)) ?? [];
    });
    this.ofNamespace = onceEach(byAll, async (name) => {
      const namespace = await get<KubeObject>(`/api/v1/namespaces/${encodeURIComponent(name)}`, METADATA_ONLY);
      return namespaceLabels(name, namespace?.metadata.labels);
    });
  }
}
