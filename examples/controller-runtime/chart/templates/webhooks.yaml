{{- /* No caBundle here: webhook-certs writes those. controller-runtime derives each path from the kind. */}}
{{- range $kind, $verb := dict "Mutating" "mutate" "Validating" "validate" }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: {{ $kind }}WebhookConfiguration
metadata:
  name: {{ quote $.Release.Name }}
webhooks:
  - name: {{ $verb }}.widgets.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    rules:
      - {apiGroups: [example.com], apiVersions: [v2], operations: [CREATE, UPDATE], resources: [widgets]}
    clientConfig:
      service:
        name: {{ quote $.Release.Name }}
        namespace: {{ quote $.Release.Namespace }}
        path: /{{ $verb }}-example-com-v2-widget
{{- end }}
