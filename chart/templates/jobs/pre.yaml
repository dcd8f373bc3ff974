{{- include "webhook-certs.v0.3.0.render" (dict "dependency" . "template" "preHook") }}

{{- /* Makes the Secret before pods mount it. The release's own rights may not exist yet, or be the old ones. */}}
{{- define "webhook-certs.v0.3.0.preHook" }}
{{- if .modes.hasHooks }}
{{- $skips := include "webhook-certs.v0.3.0.isUnchanged" . }}
{{- $borrows := and (not $skips) (include "webhook-certs.v0.3.0.rightsAreLive" .) }}
{{- /* A rollback runs the hooks that were stored, against whatever is live by then, so it takes no shortcut. */}}
{{- $events := "pre-install,pre-upgrade,pre-rollback" }}
{{- if or $skips $borrows }}{{ $events = "pre-rollback" }}{{ end }}
{{- $setUp := dict "helm" $events "argo" "PreSync" "weight" "-20" }}
{{- $rules := include "webhook-certs.v0.3.0.rules" (dict "context" . "isHook" true) | fromYaml }}
{{- include "webhook-certs.v0.3.0.account" (dict "context" . "suffix" "-pre" "hook" $setUp "rules" $rules) }}
{{- include "webhook-certs.v0.3.0.jobsPolicy" (dict "context" . "suffix" "-pre" "hook" $setUp) }}

{{- $flags := dict "phase" "pre" "delete-job" (and .modes.hasReleaseJob .names.releaseJob) "register-from" "" }}
{{- with (include "webhook-certs.v0.3.0.secretToList" . | fromJson).data }}
  {{- $certificate := coalesce (get . "tls.crt") (get . "cert") (get . "server-cert.pem") }}
  {{- $_ := set $flags "restored-certificate" $certificate }}
{{- end }}
{{- $hook := merge (dict "weight" "-10") $setUp }}
{{- include "webhook-certs.v0.3.0.hookJob"
  (dict "context" . "suffix" "-pre" "hook" $hook "command" "reconcile" "flags" $flags "account" "-pre") }}
{{- if $borrows }}
{{- $hook := dict "helm" "pre-upgrade" "argo" "PreSync" "weight" "-10" }}
{{- include "webhook-certs.v0.3.0.hookJob"
  (dict "context" . "suffix" "-pre-upgrade" "hook" $hook "command" "reconcile" "flags" $flags) }}
{{- end }}
{{- end }}
{{- end }}
