# Between them and a release's own examples, these cases set every value of the release's schema, which a test checks.
# Text that contains "my" must reach the manifests wherever it did in the release.
defaults: {}

switched off: { enabled: false }

names and certificates:
  enabled: true
  fullnameOverride: my-name
  global: { imageRegistry: my-mirror.example.com, imagePullSecrets: [{ name: my-global-pull }] }
  image: { repository: my-repository, tag: my-tag, pullPolicy: Always }
  service:
    name: 'my-{{ .Release.Name }}'
    port: 8443
    selector: { app: my-pods }
    targetPort: my-port
    annotations: { example.com/note: my-service-note }
  secret:
    name: my-secret
    caName: my-ca-secret
    extraKeys: { certificate: [my.crt], privateKey: [my.key], ca: [my-ca.crt] }
    certManagerCertificate: my-certificate
    deleteOnUninstall: true
  targets:
    validatingWebhooks: [my-validating]
    mutatingWebhooks: [my-mutating]
    crds: [my-things.example.com]
    apiServices: [v1.my-api.example.com]
    urls: ['https://my-hook.example.com:8443/path']
  certificate:
    algorithm: ecdsa-p384
    validity: 100d
    renewBefore: 20d
    dnsNames: [my-alias.example.com]
    ipAddresses: [192.0.2.1]
  ca: { validity: 1000d, renewBefore: 50d, overlap: 2h, settle: 7s }
  clusterDomain: my.domain
  rotation: { certificate: my-token, ca: 7, leaked: true }
  reload:
    nudge: true
    grace: 45s
    restart: { deployments: [my-deployment], statefulSets: [my-stateful-set], daemonSets: [my-daemon-set] }
  example: { enabled: false }
  hooks: { waitForWebhook: true, targetWait: 9s, skipWhenUnchanged: true }
  jobs: { timeoutSeconds: 100, backoffLimit: 3, linger: 4s, argoSyncWave: 5, resources: { limits: { memory: 1Gi } } }
  cronJob: { schedule: 1 2 * * * }

a server and its pods:
  image:
    registry: my-registry.example.com
    digest: sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef
    pullPolicy: Never
  certificate: { algorithm: rsa-2048 }
  secret: { mountPath: /my-certs }
  webhook:
    image:
      registry: my-servers.example.com
      repository: my-server
      tag: my-version
      digest: sha256:fedcba9876543210fedcba9876543210fedcba9876543210fedcba9876543210
      pullPolicy: Always
    replicas: 3
    command: [my-command]
    args: [my-argument]
    env:
      - { name: my_text, value: my-value }
      - { name: my_field, valueFrom: { secretKeyRef: { name: my-env-secret, key: key } } }
    port: 10250
    readinessProbe: { httpGet: { path: /my-ready, port: 1 } }
    livenessProbe: { httpGet: { path: /my-live, port: 1 } }
    resources: { limits: { example.com/my-device: 1 } }
    serviceAccountName: my-server-account
    volumes: [{ name: my-volume, emptyDir: {} }]
    volumeMounts: [{ name: my-volume, mountPath: /my-mount }]
  webhooks:
    - name: my-check.example.com
      type: validating
      path: /my-path
      rules:
        - apiGroups: [my-group]
          apiVersions: [v1]
          operations: [CREATE, UPDATE, DELETE, CONNECT]
          resources: [my-things]
          scope: Namespaced
        - { apiGroups: [''], apiVersions: [v1], operations: ['*'], resources: [nodes], scope: Cluster }
      failurePolicy: Fail
      sideEffects: None
      admissionReviewVersions: [v1, v1beta1]
      timeoutSeconds: 7
      matchPolicy: Exact
      namespaceSelector: &selector
        matchLabels: { team: my-team }
        matchExpressions:
          - { key: my-a, operator: In, values: [my-in] }
          - { key: my-b, operator: NotIn, values: [my-out] }
          - { key: my-c, operator: Exists }
          - { key: my-d, operator: DoesNotExist }
      objectSelector: *selector
      matchConditions: [{ name: my-condition, expression: 'object.metadata.name != "mine"' }]
    - name: my-change.example.com
      type: mutating
      url: https://my-outside.example.com/change
      rules: &rules [{ apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [pods], scope: '*' }]
      failurePolicy: Ignore
      sideEffects: NoneOnDryRun
      matchPolicy: Equivalent
      reinvocationPolicy: IfNeeded
    - { name: my-once.example.com, type: mutating, rules: *rules, reinvocationPolicy: Never }
  webhookConfiguration: { name: my-configuration, exemptNamespaces: [my-exempt] }
  clientAuth: { configMapName: my-client-ca, key: my-client.crt }
  serviceAccount: { annotations: { example.com/role: my-role } }
  imagePullSecrets: [{ name: my-pull }]
  commonLabels: { common: my-label }
  commonAnnotations: { common: my-annotation }
  podLabels: { pod: my-pod-label }
  podAnnotations: { pod: my-pod-annotation }
  sidecarInjection: true
  env:
    - { name: my_shared, value: my-shared-value }
    - { name: my_shared_field, valueFrom: { configMapKeyRef: { name: my-env-map, key: key } } }
  nodeSelector: { pool: my-pool }
  tolerations: [{ key: my-taint, operator: Exists }]
  affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [{ topologyKey: my-rack }] } }
  topologySpreadConstraints: [{ maxSkew: 1, topologyKey: my-zone, whenUnsatisfiable: DoNotSchedule }]
  priorityClassName: my-priority
  podSecurityContext: { seLinuxOptions: { type: my-pod-type } }
  securityContext: { seLinuxOptions: { type: my-container-type } }

watch and other clusters:
  certificate: { algorithm: rsa-3072 }
  webhook: { image: { repository: my-server, pullPolicy: Never } }
  reload: { probe: false }
  cronJob: { enabled: false }
  watch:
    enabled: true
    podMonitor: { enabled: true, labels: { release: my-monitors } }
    alerts: { enabled: true, labels: { release: my-rules } }
  remote:
    kubeconfigSecrets: [my-edge, my-namespace/my-other-edge]
    formerKubeconfigSecrets: [my-former-edge]
    selector: role=my-kubeconfig
    namespaceSelector: tenant=my-tenant
    url: https://my-public.example.com
    targets:
      { validatingWebhooks: [my-far-validating], mutatingWebhooks: [my-far-mutating], crds: [my-far.example.com] }
  rbac: { allowListingSecrets: true }
  networkPolicy:
    { enabled: true, apiServerPorts: [8443], apiServerPeers: [{ podSelector: { matchLabels: { app: my-proxy } } }] }

the defaults, spelled out:
  image: { pullPolicy: IfNotPresent }
  issuer: { type: own }
  certificate: { algorithm: ecdsa-p256 }
  webhook: { image: { repository: my-server, pullPolicy: IfNotPresent } }
  webhooks: [{ name: my-plain.example.com, rules: *rules }]

the example with a large key:
  example: { enabled: true }
  certificate: { algorithm: rsa-4096 }
