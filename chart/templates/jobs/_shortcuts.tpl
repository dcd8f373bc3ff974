{{/*
These uses of `lookup` spare an upgrade the Jobs that it does not need. When `lookup` finds nothing, as under
`helm template`, all of them run. Each prints "true" or nothing.
*/}}

{{/* Whether the pre hook and the release Job would have nothing to do. */}}
{{- define "_certs.isUnchanged" -}}
{{- if not (hasKey . "isUnchanged") -}}
  {{- $isUnchanged := and .modes.skipsWhenUnchanged .release.IsUpgrade
    (eq (include "_certs.liveDigest" .) (include "_certs.digest" .))
    (not (include "_certs.lacksSecret" .))
    (not (include "_certs.secretsToList" . | fromJson))
    (not (and .modes.mayReadTargets (include "_certs.platformOwnsSelector" .))) -}}
  {{- /* Kept, so that all templates agree even if the cluster changes meanwhile. */ -}}
  {{- $_ := set . "isUnchanged" $isUnchanged -}}
{{- end -}}
{{- if .isUnchanged }}true{{ end -}}
{{- end }}

{{- define "_certs.lacksSecret" -}}
{{- $isLacking := false -}}
{{- range .names.secrets }}{{ $isLacking = or $isLacking (not (lookup "v1" "Secret" $.namespace .)) }}{{ end -}}
{{- if $isLacking }}true{{ end -}}
{{- end }}

{{/* Changes whenever a run would have new work. The CronJob and watch carry it. */}}
{{- define "_certs.digest" -}}
{{- print (include "_certs.releaseJobSpec" .) (toJson .configurations) | sha256sum | trunc 32 -}}
{{- end }}

{{- define "_certs.liveDigest" -}}
{{- $runner := dict -}}
{{- if .modes.hasCronJob -}}
  {{- $runner = lookup "batch/v1" "CronJob" .namespace .names.cronJob -}}
{{- else if .modes.watches -}}
  {{- $runner = lookup "apps/v1" "Deployment" .namespace .names.watch -}}
{{- end -}}
{{- dig "metadata" "annotations" "webhook-certs/digest" "" $runner -}}
{{- end }}

{{/*
Whether a field manager holds a webhook's selector and nothing else of it, as AKS and GKE Autopilot do. Helm 4 conflicts
with that until the pre hook has freed it. It decides as src/cluster/managed-fields.ts does.
*/}}
{{- define "_certs.platformOwnsSelector" -}}
{{- $claims := list -}}
{{- range $key, $kind := dict
  "validatingWebhooks" "ValidatingWebhookConfiguration" "mutatingWebhooks" "MutatingWebhookConfiguration" -}}
  {{- range get $.targets $key -}}
    {{- $target := lookup "admissionregistration.k8s.io/v1" $kind "" . -}}
    {{- $claims = concat $claims (dig "metadata" "managedFields" list $target) -}}
  {{- end -}}
{{- end -}}
{{- $isOwned := false -}}
{{- range $claims -}}
  {{- if hasPrefix "kubectl" (.manager | default "") }}{{ continue }}{{ end -}}
  {{- range dig "fieldsV1" "f:webhooks" dict . -}}
    {{- $held := omit . "." "f:name" -}}
    {{- if and $held (not (omit $held "f:namespaceSelector" "f:objectSelector")) }}{{ $isOwned = true }}{{ end -}}
  {{- end -}}
{{- end -}}
{{- if $isOwned }}true{{ end -}}
{{- end }}
