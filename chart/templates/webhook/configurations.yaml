{{- include "webhook-certs.v0.2.0.render" (dict "dependency" . "template" "webhookConfigurations") }}

{{- define "webhook-certs.v0.2.0.webhookConfigurations" }}
{{- if not .values.webhookConfiguration.registerAfterReady }}
{{- range .configurations }}
---
{{ toYaml . }}
{{- end }}
{{- end }}
{{- end }}
