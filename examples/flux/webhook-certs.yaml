# Takes the place of the chart's Certificates. Each document that --print-values gives needs one such HelmRelease.
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: my-operator-certs
  namespace: my-operator
spec:
  interval: 10m
  driftDetection: { mode: enabled }
  chart:
    spec:
      chart: ./chart
      sourceRef: { kind: GitRepository, name: webhook-certs }
  # The watch pod is ready only when its targets exist, and their release waits for this one.
  install: { disableWait: true }
  upgrade: { disableWait: true }
  # From: helm template … | webhook-certs convert --print-values --set hooks.enabled=false,image.registry=example.com
  values:
    hooks: { enabled: false }
    image: { registry: example.com }
    namespaceOverride: my-operator
    service: { name: my-operator }
    secret:
      name: my-operator-tls
      certManagerCertificate: serving
      extraKeys: { certificate: [tls.crt], privateKey: [tls.key], ca: [ca.crt] }
    targets:
      validatingWebhooks: [my-operator]
    reload: { restart: { deployments: [my-operator] } }
    certificate: { algorithm: rsa-2048, keyEncoding: pkcs1, validity: 90d, renewBefore: 30d, usages: [client auth] }
