# A chart that needs cert-manager, installed by Flux without it. See docs/gitops.md#flux.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [sources.yaml, webhook-certs.yaml, my-operator.yaml]
