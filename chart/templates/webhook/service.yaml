{{- include "_certs.render" (dict "dependency" . "template" "service") }}

{{- define "_certs.service" }}
{{- $service := .values.service }}
{{- if or .modes.rendersDeployment $service.selector }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "_certs.metadata"
    (dict "context" . "name" .names.service "component" "webhook" "annotations" $service.annotations) | nindent 2 }}
spec:
  selector:
    {{- if .modes.rendersDeployment }}
    {{- include "_certs.selector" (dict "context" . "component" "webhook") | nindent 4 }}
    {{- else }}
    {{- include "_certs.yaml" $service.selector | nindent 4 }}
    {{- end }}
  ports:
    - name: https
      protocol: TCP
      port: {{ int $service.port }}
      {{- $target := .modes.rendersDeployment | ternary "https" $service.targetPort }}
      {{- include "_certs.yaml" (dict "targetPort" $target) | nindent 6 }}
{{- end }}
{{- end }}
