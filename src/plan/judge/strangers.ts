// Tells a webhook's own pods from those of other workloads that its Service also selects. No I/O.
import { covers } from '../../lib/addresses.ts';
import type { Labels } from '../../lib/selectors.ts';
import type { Entry } from '../model/entry.ts';
import type { CalledPod, PodFacts } from '../model/route.ts';

export interface Strangers {
  pods: CalledPod[];
  /** Labels that the webhook's own pods have, and that leave the strangers out. Unset if there are none. */
  apartBy?: Labels;
}

/** Those that a new pod or the next release would not have. */
const PASSING_LABEL = /hash$|generation$|pod-name$|pod-index$|version$|revision$|chart$|topology\./;
/** The best for a selector first. */
const NAMING_LABELS = ['app.kubernetes.io/name', 'app', 'k8s-app', 'app.kubernetes.io/component'];

/** Pods that nothing owns are alike if they run the same images under the same name. */
const workloadOf = ({ owner, images, labels }: PodFacts): string =>
  owner ? `${owner.kind}/${owner.name}` : [...images, ...NAMING_LABELS.map((key) => labels[key])].join();

function labelsApart(own: PodFacts[], strangers: PodFacts[]): Labels | undefined {
  const rank = (key: string): number =>
    NAMING_LABELS.includes(key) ? NAMING_LABELS.indexOf(key) : NAMING_LABELS.length;
  const shared = Object.entries(own[0]?.labels ?? {})
    .filter(([key, value]) => !PASSING_LABEL.test(key) && own.every(({ labels }) => labels[key] === value))
    .sort(([a], [b]) => rank(a) - rank(b));
  const chosen: Labels = {};
  let left = strangers;
  for (const [key, value] of shared) {
    const stillSelected = left.filter(({ labels }) => labels[key] === value);
    if (stillSelected.length < left.length) chosen[key] = value;
    left = stillSelected;
  }
  return left.length === 0 ? chosen : undefined;
}

/** A stranger shows no certificate for the entry, and nor does any pod of its workload, while other pods do. */
export function strangersAmong(pods: CalledPod[], { host, skipsVerification }: Entry): Strangers | undefined {
  const servesEntry = ({ answer }: CalledPod): boolean =>
    answer?.chain !== undefined && (skipsVerification || covers(answer.chain[0].names, host));
  const own = pods.filter(servesEntry).flatMap(({ facts }) => facts ?? []);
  const workloads = own.map(workloadOf);
  const strangers = pods.filter((pod) => {
    const wasSeen = pod.answer?.chain !== undefined || pod.answer?.fault !== undefined;
    return wasSeen && pod.facts !== undefined && !workloads.includes(workloadOf(pod.facts));
  });
  if (own.length === 0 || strangers.length === 0) return undefined;
  return {
    pods: strangers,
    apartBy: labelsApart(
      own,
      strangers.flatMap(({ facts }) => facts ?? []),
    ),
  };
}

export const selectorText = (labels: Labels): string =>
  Object.entries(labels)
    .map((pair) => pair.join('='))
    .join(',');
