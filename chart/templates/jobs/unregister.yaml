{{- include "_certs.render" (dict "dependency" . "template" "unregisterHook") }}

{{- /* Runs before the pods go, so that no request meets a closed webhook with nothing behind it. */}}
{{- define "_certs.unregisterHook" }}
{{- if .values.webhookConfiguration.registerAfterReady }}
{{- /* It brings its own rights, since an install that failed in the pre hook has made none. */}}
{{- $setUp := dict "helm" "pre-delete" "argo" "PreDelete" "weight" "-20" }}
{{- $rules := include "_certs.rules" (dict "context" .) | fromYaml }}
{{- include "_certs.account" (dict "context" . "suffix" "-unregister" "hook" $setUp "rules" $rules) }}
{{- include "_certs.jobsPolicy" (dict "context" . "suffix" "-unregister" "hook" $setUp) }}
{{- $hook := dict "helm" "pre-delete" "argo" "PreDelete" "weight" "10" }}
{{- include "_certs.hookJob" (dict
  "context" . "suffix" "-unregister" "hook" $hook "account" "-unregister"
  "command" "unregister" "flags" (dict "phase" "post")
  "podDeadline" (include "_certs.uninstallDeadline" .)) }}
{{- end }}
{{- end }}
