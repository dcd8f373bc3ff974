{{- include "webhook-certs.v0.3.0.render" (dict "dependency" . "template" "cleanupHook") }}

{{- define "webhook-certs.v0.3.0.cleanupHook" }}
{{- if and .modes.hasHooks .values.secret.deleteOnUninstall }}
{{- $setUp := dict "helm" "post-delete" "argo" "PostDelete" "weight" "-20" }}
{{- $rules := include "webhook-certs.v0.3.0.cleanupRules" . | fromYaml }}
{{- include "webhook-certs.v0.3.0.account" (dict "context" . "suffix" "-cleanup" "hook" $setUp "rules" $rules) }}
{{- include "webhook-certs.v0.3.0.jobsPolicy" (dict "context" . "suffix" "-cleanup" "hook" $setUp) }}
{{- $hook := merge (dict "weight" "-10") $setUp }}
{{- include "webhook-certs.v0.3.0.hookJob" (dict
  "context" . "suffix" "-cleanup" "hook" $hook "account" "-cleanup"
  "command" "cleanup" "flags" (dict "phase" "post")
  "podDeadline" (include "webhook-certs.v0.3.0.uninstallDeadline" .)) }}
{{- end }}
{{- end }}
