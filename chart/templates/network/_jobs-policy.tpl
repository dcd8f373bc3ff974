{{/* (context, suffix, hook): what the Jobs and watch must reach. */}}
{{- define "_certs.jobsPolicy" -}}
{{- $context := .context -}}
{{- $values := $context.values -}}
{{- if $values.networkPolicy.enabled }}
{{- $name := include "_certs.uniqueName" . }}
{{- $port := $context.modes.rendersDeployment | ternary $values.webhook.port $values.service.targetPort }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "_certs.metadata" (dict "context" $context "name" $name "hook" .hook) | nindent 2 }}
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
        {{- include "_certs.yaml" . | nindent 8 }}
      {{- end }}
    - ports:
        - port: 53
          protocol: UDP
        - port: 53
    # The webhook's pods, to see what they serve. The ports behind additional Services are not known.
    - to:
        - podSelector: {}
      {{- if not (without $context.names.services $context.names.service) }}
      ports:
        {{- include "_certs.yaml" (list (dict "port" $port)) | nindent 8 }}
      {{- end }}
{{- end }}
{{- end }}
