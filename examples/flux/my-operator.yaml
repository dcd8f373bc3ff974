# The chart that needs cert-manager. Its values must switch cert-manager on.
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: my-operator
  namespace: my-operator
spec:
  interval: 10m
  driftDetection: { mode: enabled }
  dependsOn: [{ name: my-operator-certs }]
  chart:
    spec:
      chart: my-operator
      # The patches fit one version. Print them and the values again when you change it.
      version: 1.0.0
      sourceRef: { kind: HelmRepository, name: operators }
  postRenderers:
    - kustomize:
        # From: helm template … | webhook-certs convert --print-patches
        patches:
          - target: { group: cert-manager.io, kind: Certificate, name: serving }
            patch: |
              $patch: delete
              apiVersion: cert-manager.io/v1
              kind: Certificate
              metadata:
                name: serving
          - target: { group: cert-manager.io, kind: Issuer, name: selfsigned }
            patch: |
              $patch: delete
              apiVersion: cert-manager.io/v1
              kind: Issuer
              metadata:
                name: selfsigned
          - target: { group: admissionregistration.k8s.io, kind: ValidatingWebhookConfiguration, name: my-operator }
            patch: |
              - op: remove
                path: /metadata/annotations/cert-manager.io~1inject-ca-from
