{{- include "_certs.render" (dict "dependency" . "template" "webhookConfigurations") }}

{{- define "_certs.webhookConfigurations" }}
{{- if not .values.webhookConfiguration.registerAfterReady }}
{{- range .configurations }}
---
{{ include "_certs.yaml" . }}
{{- end }}
{{- end }}
{{- end }}
