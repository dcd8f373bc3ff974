# Set both addresses, and the image's registry in webhook-certs.yaml.
apiVersion: v1
kind: Namespace
metadata:
  name: my-operator
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata:
  name: webhook-certs
  namespace: my-operator
spec:
  interval: 1h
  # Your copy of this repository.
  url: https://git.example.com/webhook-certs.git
  ref: { branch: main }
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata:
  name: operators
  namespace: my-operator
spec:
  interval: 1h
  url: https://charts.example.com
