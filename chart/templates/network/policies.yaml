{{- include "_certs.render" (dict "dependency" . "template" "networkPolicies") }}

{{- define "_certs.networkPolicies" }}
{{- if .modes.hasJobs }}
{{- include "_certs.jobsPolicy" (dict "context" . "suffix" "-jobs") }}
{{- end }}
{{- if and .values.networkPolicy.enabled .modes.rendersDeployment }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "_certs.metadata" (dict "context" . "name" .names.server "component" "webhook") | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "_certs.selector" (dict "context" . "component" "webhook") | nindent 6 }}
  policyTypes: [Ingress]
  # From anywhere: the address from which an API server calls differs with each provider.
  ingress:
    - ports:
        - port: https
{{- end }}
{{- end }}
