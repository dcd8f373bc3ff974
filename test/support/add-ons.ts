// The shapes in which well-known platforms and add-ons register their webhooks, each late in its certificate's life.
//
// `life` is the certificate's first and last day from now, at a moment just before its owner would renew it. `writer` is
// the field manager of the caBundle, and `author` that of the rest, if it is another.
const rule = (apiGroups, resources, operations = ['CREATE', 'UPDATE']) => ({
  apiGroups,
  apiVersions: ['*'],
  operations,
  resources,
});
const where = (...requirements) => ({
  matchExpressions: requirements.map(([key, operator, ...values]) => ({ key, operator, values })),
});
const outside = (...namespaces) => ['kubernetes.io/metadata.name', 'NotIn', ...namespaces];

const PODS = [rule([''], ['pods'], ['CREATE'])];
const EVERYTHING = [rule(['*'], ['*'])];
const helm = (name) => ({ 'meta.helm.sh/release-name': name, 'meta.helm.sh/release-namespace': name });

export const ADD_ONS = {
  eks: {
    writer: 'eks-internal',
    life: [-100, 3550],
    isOnControlPlane: true,
    mutating: { 'iam-for-pods.amazonaws.com': { rules: PODS, failurePolicy: 'Ignore' } },
    apiService: { group: 'metrics.eks.amazonaws.com' },
  },
  gke: {
    writer: 'kubectl-client-side-apply',
    labels: { 'addonmanager.kubernetes.io/mode': 'Reconcile' },
    life: [-100, 1700],
    isOnControlPlane: true,
    validating: { 'warden-validating.common-webhooks.networking.gke.io': { rules: EVERYTHING } },
  },
  'cert-manager': {
    author: 'helm',
    writer: 'cert-manager-cainjector',
    annotations: {
      ...helm('cert-manager'),
      'cert-manager.io/inject-ca-from-secret': 'cert-manager/cert-manager-webhook-ca',
    },
    life: [-4.6, 2.4],
    validating: {
      'webhook.cert-manager.io': {
        rules: [rule(['cert-manager.io', 'acme.cert-manager.io'], ['*/*'])],
        namespaceSelector: where(['cert-manager.io/disable-validation', 'NotIn', 'true']),
        timeoutSeconds: 30,
      },
    },
  },
  istio: {
    author: 'helm',
    writer: 'pilot-discovery',
    labels: { 'istio.io/rev': 'default' },
    annotations: helm('istio'),
    life: [-100, 3550],
    mutating: {
      'namespace.sidecar-injector.istio.io': {
        rules: PODS,
        namespaceSelector: where(['istio-injection', 'In', 'enabled']),
        objectSelector: where(['sidecar.istio.io/inject', 'NotIn', 'false']),
      },
      'object.sidecar-injector.istio.io': {
        rules: PODS,
        namespaceSelector: where(['istio-injection', 'DoesNotExist']),
        objectSelector: where(['sidecar.istio.io/inject', 'In', 'true']),
      },
    },
  },
  knative: {
    author: 'kubectl-client-side-apply',
    writer: 'webhook',
    labels: { 'app.kubernetes.io/name': 'knative-serving' },
    life: [-5.9, 1.1],
    validating: {
      'config.webhook.serving.knative.dev': {
        rules: [rule([''], ['configmaps/*'])],
        objectSelector: where(['app.kubernetes.io/name', 'In', 'knative-serving']),
      },
    },
    crd: 'serving.knative.dev',
  },
  gatekeeper: {
    author: 'helm',
    writer: 'gatekeeper',
    labels: { 'gatekeeper.sh/system': 'yes' },
    annotations: helm('gatekeeper'),
    life: [-274, 91],
    validating: {
      'validation.gatekeeper.sh': {
        rules: [rule(['*'], ['*', 'pods/binding', 'pods/eviction', 'pods/proxy'])],
        namespaceSelector: where(['admission.gatekeeper.sh/ignore', 'DoesNotExist'], outside('gatekeeper')),
        failurePolicy: 'Ignore',
        timeoutSeconds: 3,
      },
      'check-ignore-label.gatekeeper.sh': { rules: [rule([''], ['namespaces'])], timeoutSeconds: 3 },
    },
  },
  kyverno: {
    writer: 'kyverno',
    labels: { 'webhook.kyverno.io/managed-by': 'kyverno' },
    life: [-134, 16],
    validating: {
      'validate.kyverno.svc-fail': {
        rules: PODS,
        namespaceSelector: where(outside('kube-system'), outside('kyverno')),
      },
    },
    mutating: {
      'monitor-webhooks.kyverno.svc': {
        rules: [rule(['coordination.k8s.io'], ['leases'], ['UPDATE'])],
        objectSelector: { matchLabels: { 'app.kubernetes.io/name': 'kyverno' } },
        failurePolicy: 'Ignore',
      },
    },
  },
  olm: {
    writer: 'olm',
    labels: { 'olm.owner': 'shop.v1.0.0', 'olm.owner.kind': 'ClusterServiceVersion' },
    life: [-728, 2],
    validating: { 'vshop.kb.io': { rules: [rule(['shop.example.com'], ['shops'])] } },
    apiService: { group: 'packages.operators.coreos.com' },
  },
  'metrics-server': {
    writer: 'helm',
    annotations: helm('metrics-server'),
    life: [-100, 265],
    apiService: { group: 'metrics.k8s.io', skipsVerification: true },
  },
};
