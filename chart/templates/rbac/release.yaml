{{- include "_certs.render" (dict "dependency" . "template" "releaseAccount") }}

{{- define "_certs.releaseAccount" }}
{{- if .modes.hasJobs }}
{{- $rules := include "_certs.rules" (dict "context" .) | fromYaml }}
{{- include "_certs.account" (dict "context" . "rules" $rules) }}
{{- end }}
{{- end }}
