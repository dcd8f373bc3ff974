{{- include "_certs.render" (dict "dependency" . "template" "preHook") }}

{{- /* Makes the Secret before pods mount it. The release's own rights may not exist yet, or be the old ones. */}}
{{- define "_certs.preHook" }}
{{- if .modes.hasHooks }}
{{- /* A rollback runs the hooks that were stored, against whatever is live by then, so it takes no shortcut. */}}
{{- $events := "pre-install,pre-upgrade,pre-rollback" }}
{{- if include "_certs.isUnchanged" . }}{{ $events = "pre-rollback" }}{{ end }}
{{- $setUp := dict "helm" $events "argo" "PreSync" "weight" "-20" }}
{{- $rules := include "_certs.rules" (dict "context" . "isHook" true) | fromYaml }}
{{- include "_certs.account" (dict "context" . "suffix" "-pre" "hook" $setUp "rules" $rules) }}
{{- include "_certs.jobsPolicy" (dict "context" . "suffix" "-pre" "hook" $setUp) }}

{{- $flags := dict "phase" "pre" "delete-job" (and .modes.hasReleaseJob .names.releaseJob) "register-from" "" }}
{{- with dig .names.secret "data" dict (include "_certs.secretsToList" . | fromJson) }}
  {{- $_ := set $flags "restored-certificate" (get . (include "_certs.certificateKey" .)) }}
{{- end }}
{{- $hook := merge (dict "weight" "-10") $setUp }}
{{- include "_certs.hookJob"
  (dict "context" . "suffix" "-pre" "hook" $hook "command" "reconcile" "flags" $flags "account" "-pre") }}
{{- end }}
{{- end }}
