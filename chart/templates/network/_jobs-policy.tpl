{{/* (context, suffix, hook): what the Jobs and watch must reach. */}}
{{- define "webhook-certs.v0.3.0.jobsPolicy" -}}
{{- $context := .context -}}
{{- $values := $context.values -}}
{{- if $values.networkPolicy.enabled }}
{{- $name := include "webhook-certs.v0.3.0.uniqueName" . }}
{{- $port := $context.modes.rendersDeployment | ternary $values.webhook.port $values.service.targetPort }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "webhook-certs.v0.3.0.metadata" (dict "context" $context "name" $name "hook" .hook) | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: {{ quote $context.app }}
      app.kubernetes.io/instance: {{ quote $context.release.Name }}
    matchExpressions:
      - key: app.kubernetes.io/component
        operator: In
        values: [certificates, watch]
  policyTypes: [Ingress, Egress]
  {{- if $context.modes.watches }}
  ingress:
    - ports:
        - port: metrics
  {{- end }}
  egress:
    - ports:
        {{- range $values.networkPolicy.apiServerPorts }}
        - port: {{ int . }}
        {{- end }}
      {{- with $values.networkPolicy.apiServerPeers }}
      to:
        {{- include "webhook-certs.v0.3.0.yaml" . | nindent 8 }}
      {{- end }}
    - ports:
        - port: 53
          protocol: UDP
        - port: 53
    # The webhook's pods, to see what they serve. The ports behind additional Services are not known.
    - to:
        - podSelector: {}
      {{- if not $context.names.additionalServices }}
      ports:
        {{- include "webhook-certs.v0.3.0.yaml" (list (dict "port" $port)) | nindent 8 }}
      {{- end }}
{{- end }}
{{- end }}
