{{- include "webhook-certs.v0.3.0.render" (dict "dependency" . "template" "service") }}

{{- define "webhook-certs.v0.3.0.service" }}
{{- $service := .values.service }}
{{- if or .modes.rendersDeployment $service.selector }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "webhook-certs.v0.3.0.metadata"
    (dict "context" . "name" .names.service "component" "webhook" "annotations" $service.annotations) | nindent 2 }}
spec:
  selector:
    {{- if .modes.rendersDeployment }}
    {{- include "webhook-certs.v0.3.0.selector" (dict "context" . "component" "webhook") | nindent 4 }}
    {{- else }}
    {{- include "webhook-certs.v0.3.0.yaml" $service.selector | nindent 4 }}
    {{- end }}
  ports:
    - name: https
      protocol: TCP
      port: {{ int $service.port }}
      {{- $target := .modes.rendersDeployment | ternary "https" $service.targetPort }}
      {{- include "webhook-certs.v0.3.0.yaml" (dict "targetPort" $target) | nindent 6 }}
{{- end }}
{{- end }}
