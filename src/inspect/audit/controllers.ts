// Controllers that keep their own certificate and caBundle.
import { HOUR } from '../../lib/time.ts';
import type { Labels } from '../../lib/selectors.ts';

export interface Controller {
  name: string;
  /** It is the webhook's own server, and writes the bundle when it starts. */
  isServer?: boolean;
  /** Where to look, if it runs elsewhere. */
  pointer?: string;
  /** It renews so late that only this last stretch is a warning. */
  expiresWithin?: number;
}

interface Known extends Controller {
  fieldManager?: RegExp;
  /** A label of its targets, as `key=value`. That is left when the bundle has been wiped. */
  label?: RegExp;
}

const PROVIDER = "It is part of the cluster's control plane, so tell the provider.";

const KNOWN: Known[] = [
  { name: 'Istio', isServer: true, fieldManager: /^pilot-discovery$/, label: /^istio\.io\/rev=/ },
  { name: 'Gatekeeper', isServer: true, fieldManager: /^gatekeeper$/, label: /^gatekeeper\.sh\/system=/ },
  { name: 'Kyverno', isServer: true, fieldManager: /^kyverno$/, label: /^webhook\.kyverno\.io\/managed-by=/ },
  { name: 'Knative', isServer: true, label: /^app\.kubernetes\.io\/name=knative-|^\w+\.knative\.dev\/release=/ },
  {
    name: 'OLM',
    pointer: "Read the conditions of the operator's ClusterServiceVersion, and the log of olm-operator.",
    expiresWithin: 12 * HOUR,
    fieldManager: /^olm$/,
    label: /^olm\.(owner|managed)=/,
  },
  { name: 'EKS', pointer: PROVIDER, fieldManager: /^eks(-internal)?$/ },
  { name: 'The add-on manager', pointer: PROVIDER, label: /^addonmanager\.kubernetes\.io\/mode=Reconcile$/ },
];

export function knownController(fieldManagers: string[], labels: Labels): Controller | undefined {
  const pairs = Object.entries(labels).map((pair) => pair.join('='));
  const byName = KNOWN.find(({ fieldManager }) => fieldManagers.some((name) => fieldManager?.test(name)));
  return byName ?? KNOWN.find(({ label }) => pairs.some((pair) => label?.test(pair)));
}

/** These write what a manifest or a person says, and keep nothing up themselves. */
export const isDeployer = (fieldManager: string): boolean =>
  /^(kubectl|oc$|helm|argocd|kustomize|fleet|kapp|terraform|hashicorp|pulumi|openapi|velero|k9s|before-first)/i.test(
    fieldManager,
  );

export const soundsLikeController = (fieldManager: string): boolean =>
  /controller|operator|manager|injector|webhook/i.test(fieldManager);
