{{- include "webhook-certs.v0.3.0.render" (dict "dependency" . "template" "webhookConfigurations") }}

{{- define "webhook-certs.v0.3.0.webhookConfigurations" }}
{{- if not .values.webhookConfiguration.registerAfterReady }}
{{- range .configurations }}
---
{{ include "webhook-certs.v0.3.0.yaml" . }}
{{- end }}
{{- end }}
{{- end }}
