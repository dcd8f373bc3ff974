{{/*
These uses of `lookup` spare an upgrade the Jobs and rights that it does not need. When `lookup` finds nothing, as under
`helm template`, all of them run. Each prints "true" or nothing.
*/}}

{{/* Whether the pre hook and the release Job would have nothing to do. */}}
{{- define "_certs.isUnchanged" -}}
{{- if not (hasKey . "isUnchanged") -}}
  {{- $isUnchanged := and .modes.skipsWhenUnchanged .release.IsUpgrade
    (eq (include "_certs.liveDigest" .) (include "_certs.digest" .))
    (lookup "v1" "Secret" .namespace .names.secret)
    (not (include "_certs.secretToList" . | fromJson))
    (not (and .modes.mayReadTargets (include "_certs.platformOwnsSelector" .))) -}}
  {{- /* Kept, so that all templates agree even if the cluster changes meanwhile. */ -}}
  {{- $_ := set . "isUnchanged" $isUnchanged -}}
{{- end -}}
{{- if .isUnchanged }}true{{ end -}}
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
with that until the pre hook has freed it. It decides as src/cluster/targets/selector-claims.ts does.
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

{{/* Whether the release's live ServiceAccount can do the pre hook's work, which spares Helm five hook objects. */}}
{{- define "_certs.rightsAreLive" -}}
{{- $values := .values -}}
{{- $account := include "_certs.accountName" (dict "context" .) -}}

{{- /* On an install the release has no objects yet. */ -}}
{{- $isLive := .release.IsUpgrade -}}
{{- /* Without our RBAC there is no hook RBAC to spare, and the installer may not be allowed to read roles. */ -}}
{{- $isLive = and $isLive $values.rbac.create -}}
{{- /* Annotations can give an account a cloud identity, and the live account may lack this upgrade's. */ -}}
{{- $isLive = and $isLive (not $values.serviceAccount.annotations) -}}
{{- /* The hook's NetworkPolicy is skipped along with its rights, and the live policy may be missing or outdated. */ -}}
{{- $isLive = and $isLive (not $values.networkPolicy.enabled) -}}
{{- /* A pod cannot start without its account. The user's exists either way; ours may be renamed by this upgrade. */ -}}
{{- $isLive = and $isLive (or $values.serviceAccount.name (lookup "v1" "ServiceAccount" .namespace $account)) -}}

{{- if $isLive -}}
  {{- $name := include "_certs.uniqueName" (dict "context" .) -}}
  {{- $subjects := list (dict "kind" "ServiceAccount" "name" $account "namespace" .namespace) -}}
  {{- range $namespace, $rules := include "_certs.rules" (dict "context" .) | fromYaml -}}
    {{- if and $isLive $rules -}}
      {{- $kind := empty $namespace | ternary "ClusterRole" "Role" -}}
      {{- $role := lookup "rbac.authorization.k8s.io/v1" $kind $namespace $name -}}
      {{- $binding := lookup "rbac.authorization.k8s.io/v1" (print $kind "Binding") $namespace $name -}}
      {{- /* The hook runs before Helm updates the role, so a new target or Secret would be forbidden to it. */ -}}
      {{- $isLive = eq (toJson $role.rules) (toJson $rules) -}}
      {{- /* The live binding may be gone, or be for the account that this upgrade replaces. */ -}}
      {{- $isLive = and $isLive (eq (toJson $binding.subjects) (toJson $subjects)) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
{{- if $isLive }}true{{ end -}}
{{- end }}
