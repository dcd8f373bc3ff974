{{- include "webhook-certs.v0.3.0.render" (dict "dependency" . "template" "unregisterHook") }}

{{- /* Runs before the pods go, so that no request meets a closed webhook with nothing behind it. */}}
{{- define "webhook-certs.v0.3.0.unregisterHook" }}
{{- if .values.webhookConfiguration.registerAfterReady }}
{{- /* It brings its own rights, since an install that failed in the pre hook has made none. */}}
{{- $setUp := dict "helm" "pre-delete" "argo" "PreDelete" "weight" "-20" }}
{{- $rules := include "webhook-certs.v0.3.0.rules" (dict "context" .) | fromYaml }}
{{- include "webhook-certs.v0.3.0.account" (dict "context" . "suffix" "-unregister" "hook" $setUp "rules" $rules) }}
{{- include "webhook-certs.v0.3.0.jobsPolicy" (dict "context" . "suffix" "-unregister" "hook" $setUp) }}
{{- $hook := dict "helm" "pre-delete" "argo" "PreDelete" "weight" "10" }}
{{- include "webhook-certs.v0.3.0.hookJob" (dict
  "context" . "suffix" "-unregister" "hook" $hook "account" "-unregister"
  "command" "unregister" "flags" (dict "phase" "post")
  "podDeadline" (include "webhook-certs.v0.3.0.uninstallDeadline" .)) }}
{{- end }}
{{- end }}
