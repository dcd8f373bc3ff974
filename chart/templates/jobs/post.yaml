{{- include "webhook-certs.v0.3.0.render" (dict "dependency" . "template" "postHook") }}

{{- /* Blocks Helm until every caBundle trusts the certificate, which an ordinary Job cannot do. */}}
{{- define "webhook-certs.v0.3.0.postHook" }}
{{- if .modes.hasHooks }}
{{- $flags := dict
  "phase" "post"
  "target-wait" (include "webhook-certs.v0.3.0.duration" (dict "context" . "path" "hooks.targetWait" "mostDays" 1))
  "wait-for-webhook" .modes.waitsForWebhook
  "delete-policy" (include "webhook-certs.v0.3.0.bridgeName" .) }}
{{- $hook := dict "helm" "post-install,post-upgrade,post-rollback" "argo" "PostSync" "weight" "-10" }}
{{- include "webhook-certs.v0.3.0.hookJob"
  (dict "context" . "suffix" "-post" "hook" $hook "command" "reconcile" "flags" $flags) }}
{{- end }}
{{- end }}
