{{- include "_certs.render" (dict "dependency" . "template" "postHook") }}

{{- /* Blocks Helm until every caBundle trusts the certificate, which an ordinary Job cannot do. */}}
{{- define "_certs.postHook" }}
{{- if .modes.hasHooks }}
{{- $flags := dict
  "phase" "post"
  "target-wait" (include "_certs.duration" (dict "context" . "path" "hooks.targetWait" "mostDays" 1))
  "wait-for-webhook" .modes.waitsForWebhook
  "delete-policy" (include "_certs.bridgeName" .) }}
{{- $hook := dict "helm" "post-install,post-upgrade,post-rollback" "argo" "PostSync" "weight" "-10" }}
{{- include "_certs.hookJob" (dict "context" . "suffix" "-post" "hook" $hook "command" "reconcile" "flags" $flags) }}
{{- end }}
{{- end }}
