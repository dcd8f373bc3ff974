# The values that were added up to this release. The cases of earlier releases apply to it too.
elsewhere, with more in its certificate:
  library: false
  namespaceOverride: my-namespace
  runtimeClassName: my-runtime
  service: { additionalNames: [my-other-service] }
  secret:
    {
      labels: { team: my-team },
      annotations: { note: my-note },
      peerTrust: true,
      certManagerCertificate: [my-certificate],
    }
  certificate:
    algorithm: ecdsa-p521
    keyEncoding: pkcs1
    subject:
      commonName: my-name
      serialNumber: my-number
      organizations: [my-organization]
      organizationalUnits: [my-unit]
      countries: [NL]
      provinces: [my-province]
      localities: [my-town]
      streetAddresses: [my-street]
      postalCodes: [my-code]
    usages:
      - signing
      - digital signature
      - content commitment
      - key encipherment
      - key agreement
      - data encipherment
      - server auth
      - client auth
      - code signing
      - email protection
      - timestamping
      - ocsp signing
      - any
  webhookConfiguration: { labels: { team: my-label }, annotations: { note: my-annotation } }
  admissionPolicies: { fill: true, guard: true }

without hooks, on the node's network:
  hooks: { enabled: false }
  certificate: { algorithm: ed25519, keyEncoding: pkcs8 }
  webhook: { hostNetwork: true }
  watch: { port: 18080 }
  jobs:
    hostNetwork: true
    volumes: [{ name: my-volume, emptyDir: {} }]
    volumeMounts: [{ name: my-volume, mountPath: /my-mount }]
  admissionPolicies: { fill: v1, guard: auto }

no target:
  service: { name: my-metrics }
  example: { enabled: false }
  targets: { required: false }
  certificate: { algorithm: rsa-8192 }
  admissionPolicies: { fill: auto, guard: false }

a library: { library: true, admissionPolicies: { fill: false } }
