{{- include "_certs.render" (dict "dependency" . "template" "cleanupHook") }}

{{- define "_certs.cleanupHook" }}
{{- if and .modes.hasHooks .values.secret.deleteOnUninstall }}
{{- $setUp := dict "helm" "post-delete" "argo" "PostDelete" "weight" "-20" }}
{{- $rules := include "_certs.cleanupRules" . | fromYaml }}
{{- include "_certs.account" (dict "context" . "suffix" "-cleanup" "hook" $setUp "rules" $rules) }}
{{- include "_certs.jobsPolicy" (dict "context" . "suffix" "-cleanup" "hook" $setUp) }}
{{- $hook := merge (dict "weight" "-10") $setUp }}
{{- include "_certs.hookJob" (dict
  "context" . "suffix" "-cleanup" "hook" $hook "account" "-cleanup"
  "command" "cleanup" "flags" (dict "phase" "post")
  "podDeadline" (include "_certs.uninstallDeadline" .)) }}
{{- end }}
{{- end }}
