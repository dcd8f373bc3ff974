{{- include "webhook-certs.v0.3.0.render" (dict "dependency" . "template" "networkPolicies") }}

{{- define "webhook-certs.v0.3.0.networkPolicies" }}
{{- if .modes.hasJobs }}
{{- include "webhook-certs.v0.3.0.jobsPolicy" (dict "context" . "suffix" "-jobs") }}
{{- end }}
{{- if and .values.networkPolicy.enabled .modes.rendersDeployment }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "webhook-certs.v0.3.0.metadata" (dict "context" . "name" .names.server "component" "webhook") | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "webhook-certs.v0.3.0.selector" (dict "context" . "component" "webhook") | nindent 6 }}
  policyTypes: [Ingress]
  # From anywhere: the address from which an API server calls differs with each provider.
  ingress:
    - ports:
        - port: https
{{- end }}
{{- end }}
