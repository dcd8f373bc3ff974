# Values marked "(tpl)" pass through `tpl` in this chart's context: use .Release there, not a parent's helpers.
---
# When false, nothing is rendered. A parent can use it as the dependency's `condition`.
enabled: true
# Render only what a parent's `webhook-certs.resources` asks for. When unset, true for a dependency with no target.
library: null
# Replaces `<release>-<chart name or alias>` at the start of every name.
fullnameOverride: ''
# The namespace of the Service, the Secrets and the Jobs (tpl); the release's when empty. It must exist beforehand.
namespaceOverride: ''
# Shared with a parent. `imageRegistry` and `imagePullSecrets` are used unless you set the values below.
global: {}

image:
  # Registry of the webhook-certs image. A published chart has its own here; from a checkout, give yours.
  registry: ''
  # The image's repository.
  repository: webhook-certs
  # The image's tag; the chart's appVersion when empty.
  tag: ''
  # Pins this image, as `sha256:...`. It does not apply to `webhook.image`.
  digest: ''
  # The pull policy, which is also the default for `webhook.image`.
  pullPolicy: IfNotPresent

service:
  # The webhook's Service (tpl). Defaults to the full name when this chart renders it. A client certificate needs none.
  name: ''
  # More Services of the namespace that serve the same certificate (tpl). The chart does not render them.
  additionalNames: []
  # The port that the API server calls.
  port: 443
  # Renders a Service with this selector, for pods that a parent owns (tpl).
  selector: {}
  # The pods' port, by number or name.
  targetPort: 9443
  # Annotations of a Service that this chart renders.
  annotations: {}

secret:
  # The serving Secret that the pods mount (tpl); `<full name>-tls` when empty. An existing one is adopted.
  name: ''
  # The CA Secret (tpl); `<secret.name>-ca` when empty.
  caName: ''
  # Where the `volumeMount` template and this chart's Deployment mount the serving Secret.
  mountPath: /tmp/k8s-webhook-server/serving-certs
  extraKeys:
    # More keys that hold a copy of tls.crt (tpl).
    certificate: []
    # More keys that hold a copy of tls.key (tpl).
    privateKey: []
    # More keys that hold a copy of ca.crt (tpl).
    ca: []
  # Labels that the Job keeps on the serving Secret.
  labels: {}
  # Annotations that the Job keeps on the serving Secret.
  annotations: {}
  # Put every trusted CA into ca.crt, for pods that verify each other. A new CA then waits `reload.grace` to sign.
  peerTrust: false
  # The cert-manager Certificate that used to fill the Secret, or a list with its CA's too (tpl). The Job checks that
  # they are gone.
  certManagerCertificate: ''
  # On uninstall, delete the Secrets that the Jobs created. Otherwise a reinstall reuses them.
  deleteOnUninstall: false

# Objects that another chart renders, and whose caBundle the Jobs write. Never render their caBundle.
targets:
  # ValidatingWebhookConfigurations (tpl).
  validatingWebhooks: []
  # MutatingWebhookConfigurations (tpl).
  mutatingWebhooks: []
  # CustomResourceDefinitions with a conversion webhook (tpl).
  crds: []
  # APIServices (tpl).
  apiServices: []
  # The https URLs by which targets call the webhook, if they do not use its Service (tpl).
  urls: []
  # Set to false for a certificate with no target, such as one for metrics.
  required: true

certificate:
  # For new keys: ecdsa-p256, ecdsa-p384, ecdsa-p521, ed25519, rsa-2048, rsa-3072, rsa-4096 or rsa-8192.
  algorithm: ecdsa-p256
  # The form of tls.key: pkcs8, or pkcs1, which means SEC1 for ECDSA.
  keyEncoding: pkcs8
  # Lifetime of a serving certificate. Durations are in s, m, h and d.
  validity: 365d
  # Renew this long before expiry, but never before the last third of the lifetime.
  renewBefore: 30d
  # More DNS names (tpl).
  dnsNames: []
  # More IP addresses (tpl).
  ipAddresses: []
  subject:
    # The common name (CN) of the serving certificate.
    commonName: ''
    # The serial number in its subject, which is not that of the certificate.
    serialNumber: ''
    # Its organizations (O).
    organizations: []
    # Its organizational units (OU).
    organizationalUnits: []
    # Its countries (C).
    countries: []
    # Its provinces (ST).
    provinces: []
    # Its localities (L).
    localities: []
    # Its street addresses.
    streetAddresses: []
    # Its postal codes.
    postalCodes: []
  # Usages beyond `server auth` and `digital signature`, by cert-manager's names, such as `client auth`.
  usages: []

# More certificates from the release's CA, such as a client's. An item has `secret` (name, extraKeys, labels,
# annotations), and may have `certificate`, `service` (name, additionalNames) and `reload.restart`, in the shapes that
# they have here (tpl). It takes the algorithm, key encoding and lifetime above unless it sets its own.
additionalCertificates: []

ca:
  # Lifetime of a generated CA.
  validity: 3650d
  # Replace the CA this long before expiry, but never before the last third of its lifetime.
  renewBefore: 90d
  # The minimum time for which a replaced CA stays trusted.
  overlap: 24h
  # How long a new CA waits before it signs, so that the API servers can load the bundle.
  settle: 3s

# The cluster's DNS domain.
clusterDomain: cluster.local

issuer:
  # `own`: generate a CA. `ca`: sign with yours. `provided`: you fill the serving Secret. `static`: the same, with no
  # Jobs.
  type: own
  # For `ca`: the Secret with your CA's tls.crt and tls.key (tpl).
  secretName: ''
  # For `static`: the CA certificates as PEM, rendered into the configurations.
  caBundle: ''

rotation:
  # Change this text to reissue the serving certificate once.
  certificate: ''
  # Change this text to replace the CA once.
  ca: ''
  # With a new `rotation.ca`, drop the old CA as soon as the pods serve the new certificate.
  leaked: false

reload:
  # Connect to the pods to see which certificate they serve.
  probe: true
  # Annotate the pods so that the kubelet refreshes the volume at once. Grants `patch` on all pods of the namespace.
  nudge: false
  # How long pods get to load a new certificate. When empty, 2m, or 20s with `reload.nudge`.
  grace: ''
  # Workloads to restart if their pods still serve a replaced certificate after `reload.grace`.
  restart:
    # Deployments to restart if their pods do not load a new certificate (tpl). When unset, the one that this chart
    # renders, if `rbac.create` is on.
    deployments: null
    # StatefulSets to restart likewise (tpl).
    statefulSets: []
    # DaemonSets to restart likewise (tpl).
    daemonSets: []

example:
  # Run the example server. When unset, it runs if the chart is installed alone and names no other server.
  enabled: null

# Your own server, as a Deployment that this chart renders.
webhook:
  # Your server's image, which this chart then deploys: a full reference, or `{registry, repository, tag, digest,
  # pullPolicy}`.
  image: null
  # Replicas. With more than one there is also a PodDisruptionBudget.
  replicas: 2
  # The container's command.
  command: []
  # Its arguments.
  args: []
  # Its environment, after the shared `env`.
  env: []
  # The port on which it serves TLS.
  port: 9443
  # Its readiness probe; a TCP check of that port when empty.
  readinessProbe: {}
  # Its liveness probe; a TCP check of that port when empty.
  livenessProbe: {}
  # Its requests and limits.
  resources:
    requests: { cpu: 20m, memory: 64Mi }
    limits: { cpu: '1', memory: 256Mi }
  # An existing ServiceAccount for it (tpl). Without one its pods get no API token.
  serviceAccountName: ''
  # Run it on the node's network, for an API server that cannot reach pod addresses. Each replica needs its own node.
  hostNetwork: false
  # More volumes.
  volumes: []
  # More mounts.
  volumeMounts: []

# Webhooks for this chart to render. Each has `name` (tpl), `rules`, `type` (validating or mutating), `path` or
# `url` (tpl), and any other field of a Kubernetes webhook but clientConfig. They fail closed by default.
webhooks: []

webhookConfiguration:
  # Name of the configurations that hold `webhooks` (tpl). By default it is unique to the release.
  name: ''
  # Namespaces that `webhooks` skip (tpl), so that a broken webhook cannot block the pods that would repair it. The
  # default follows `namespaceOverride`.
  exemptNamespaces: ['{{ .Release.Namespace }}', kube-system]
  # Labels of those configurations.
  labels: {}
  # Their annotations, such as `admissions.enforcer/disabled` for AKS.
  annotations: {}
  # Let the Job create the configurations once the pods serve. Until then objects go unchecked.
  registerAfterReady: false

clientAuth:
  # A ConfigMap with the CA of the API server's client certificate (tpl), mounted as client-ca.crt.
  configMapName: ''
  # The key of that ConfigMap that holds the CA.
  key: ca.crt

# Other clusters that call this webhook by URL.
remote:
  # Secrets with the kubeconfigs of other clusters, as NAME or NAMESPACE/NAME (tpl).
  kubeconfigSecrets: []
  # Secrets that you removed from that list (tpl), so that the Job can delete its configurations in those clusters.
  formerKubeconfigSecrets: []
  # A label selector for more kubeconfig Secrets, such as `role=kubeconfig`. Needs `rbac.allowListingSecrets`.
  selector: ''
  # A label selector for the namespaces to search; only the release's when empty.
  namespaceSelector: ''
  # Where those clusters reach the webhook (tpl). With `registerAfterReady`, `webhooks` are created there too.
  url: ''
  targets:
    # ValidatingWebhookConfigurations in each of them (tpl).
    validatingWebhooks: []
    # MutatingWebhookConfigurations in each of them (tpl).
    mutatingWebhooks: []
    # CustomResourceDefinitions in each of them (tpl).
    crds: []

hooks:
  # When false, there is no hook and no release Job, and the `watch` pod does their work.
  enabled: true
  # Make Helm wait until the Service answers with a trusted certificate. When unset, true if this chart renders the
  # Deployment.
  waitForWebhook: null
  # How long the post hook waits for a target that is missing or points elsewhere. The release Job waits 30s at least.
  targetWait: 5s
  # Run only the post hook when an upgrade changes no setting of the Jobs: `true`, `false`, or `auto`, which is on with
  # `watch` or the fill policy. With neither, an entry that a parent adds has no caBundle until the post hook.
  skipWhenUnchanged: auto

jobs:
  # How long a run may take. The pod's deadline is 45 s later; keep both under Helm's --timeout.
  timeoutSeconds: 240
  # Retries of a run that failed for a cause other than wrong input.
  backoffLimit: 1
  # How long the release Job keeps watching the targets, since Helm may write them after it has started.
  linger: 10s
  # The release Job's sync wave under Argo CD, which is that of the last target. Any but 0 keeps the Job beside `watch`.
  argoSyncWave: 0
  # Run the Jobs, the test and `watch` on the node's network. `watch` then takes `watch.port` on the node.
  hostNetwork: false
  # More volumes for them.
  volumes: []
  # More mounts for them.
  volumeMounts: []
  # Requests and limits of the Jobs, the test and `watch`.
  resources:
    requests: { cpu: 50m, memory: 96Mi }
    limits: { cpu: '1', memory: 192Mi }

cronJob:
  # Run the CronJob that renews between upgrades. Switch it off only if `watch.enabled` is true.
  enabled: true
  # When empty, it runs daily, or often enough for six runs within the shortest `renewBefore`. Each release gets its own
  # time, in UTC. A schedule of yours follows the time zone of kube-controller-manager.
  schedule: ''

watch:
  # Run a pod that repairs bundles at once and serves metrics: `true`, `false`, or `auto`, which is on if a target has
  # no fill policy, with a provided certificate, or with `podMonitor`. It takes the release Job's place, and always runs
  # without `hooks.enabled`.
  enabled: auto
  # The port of its metrics and health checks.
  port: 8080
  podMonitor:
    # Render a PodMonitor for it.
    enabled: false
    # The labels by which your Prometheus selects it.
    labels: {}
  alerts:
    # Render a PrometheusRule, even if `watch` is off. It uses kube-state-metrics to alert when the CronJob stops. With
    # `watch` and its PodMonitor, it also alerts on expiry, failures and stale pods.
    enabled: false
    # The labels by which your Prometheus selects it.
    labels: {}

# The installer must be allowed to manage admission policies and their bindings.
admissionPolicies:
  # Have the API server add the bundle to an entry that is written without one: `true`, `false`, or `auto`, which is on
  # where Helm sees that the cluster serves it. `v1` is `true` that never renders v1beta1 offline. The installer needs
  # `get` on every Secret of the cluster.
  fill: auto
  # Have the API server deny the Jobs any change to a target but its caBundle: `true`, `false`, or `auto`, which is on
  # from Kubernetes 1.30. It cannot be combined with `serviceAccount.name`.
  guard: auto

rbac:
  # Render Roles and bindings. When false, `serviceAccount.name` must hold the rights.
  create: true
  # Lets `remote.selector` read every Secret of the namespace; with `remote.namespaceSelector`, of the cluster.
  allowListingSecrets: false

serviceAccount:
  # An existing ServiceAccount for the Jobs (tpl). The chart makes its own when empty.
  name: ''
  # Annotations of the ServiceAccounts that the chart creates.
  annotations: {}

networkPolicy:
  # Render NetworkPolicies that let this chart's pods work in a namespace that denies traffic by default.
  enabled: false
  # The ports of the API servers, and of any proxy.
  apiServerPorts: [443, 6443]
  # Their addresses, as NetworkPolicy peers; anywhere when empty.
  apiServerPeers: []

# Pull secrets of every pod, as `{name: ...}`.
imagePullSecrets: []
# Labels of every object and pod.
commonLabels: {}
# Annotations of every object.
commonAnnotations: {}
# Labels of every pod.
podLabels: {}
# Annotations of every pod.
podAnnotations: {}
# Let a service mesh inject its sidecar. A sidecar can keep a Job from ending.
sidecarInjection: false
# Environment of every container, such as HTTPS_PROXY and NO_PROXY.
env: []
# Node selector of every pod. `kubernetes.io/os: linux` is added, unless you give that key; an empty value drops it.
nodeSelector: {}
# Tolerations of every pod.
tolerations: []
# Affinity of every pod.
affinity: {}
# Spread constraints of every pod.
topologySpreadConstraints: []
# Priority class of every pod.
priorityClassName: ''
# Runtime class of every pod.
runtimeClassName: ''
# Security context of every pod. It pins no UID.
podSecurityContext:
  runAsNonRoot: true
  seccompProfile: { type: RuntimeDefault }
# Security context of every container.
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL] }
