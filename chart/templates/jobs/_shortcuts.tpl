{{/*
These uses of `lookup` decide about an upgrade's hooks alone, never about the release's manifest.
When `lookup` finds nothing, as under `helm template`, every hook runs. Each prints "true" or nothing.
*/}}

{{/* Whether the pre hook has nothing to prepare. */}}
{{- define "webhook-certs.v0.3.0.isUnchanged" -}}
{{- if and .values.hooks.skipWhenUnchanged .release.IsUpgrade (not (include "webhook-certs.v0.3.0.isRetry" .)) -}}
  {{- $job := lookup "batch/v1" "Job" .namespace .names.releaseJob -}}
  {{- $digest := dig "metadata" "annotations" "webhook-certs/digest" "" $job -}}
  {{- $isSame := eq $digest (include "webhook-certs.v0.3.0.releaseDigest" .) -}}
  {{- $hasFailed := dig "status" "failed" 0 $job -}}
  {{- if and $isSame (not $hasFailed) (lookup "v1" "Secret" .namespace .names.secret) }}true{{ end -}}
{{- end -}}
{{- end }}

{{/*
Whether the last revision failed, or the one before it, which --atomic has then rolled back. A post-renderer may have
changed the release Job's pod, which no template can see. Helm cannot apply that until the pre hook has deleted the Job.
*/}}
{{- define "webhook-certs.v0.3.0.isRetry" -}}
{{- $states := list -}}
{{- range list 1 2 -}}
  {{- $name := printf "sh.helm.release.v1.%s.v%d" $.release.Name (sub $.release.Revision .) -}}
  {{- $record := lookup "v1" "Secret" $.release.Namespace $name -}}
  {{- $states = append $states (dig "metadata" "labels" "status" "" $record) -}}
{{- end -}}
{{- if has "failed" $states }}true{{ end -}}
{{- end }}

{{/* Whether the release's live ServiceAccount can do the pre hook's work, which spares Helm five hook objects. */}}
{{- define "webhook-certs.v0.3.0.rightsAreLive" -}}
{{- $values := .values -}}
{{- $account := include "webhook-certs.v0.3.0.accountName" (dict "context" .) -}}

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
  {{- $name := include "webhook-certs.v0.3.0.uniqueName" (dict "context" .) -}}
  {{- $subjects := list (dict "kind" "ServiceAccount" "name" $account "namespace" .namespace) -}}
  {{- range $namespace, $rules := include "webhook-certs.v0.3.0.rules" (dict "context" .) | fromYaml -}}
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
