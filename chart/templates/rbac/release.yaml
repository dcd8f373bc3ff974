{{- include "webhook-certs.v0.3.0.render" (dict "dependency" . "template" "releaseAccount") }}

{{- define "webhook-certs.v0.3.0.releaseAccount" }}
{{- if .modes.hasJobs }}
{{- $rules := include "webhook-certs.v0.3.0.rules" (dict "context" .) | fromYaml }}
{{- include "webhook-certs.v0.3.0.account" (dict "context" . "rules" $rules) }}
{{- end }}
{{- end }}
