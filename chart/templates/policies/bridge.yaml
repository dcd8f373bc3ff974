{{- include "_certs.render" (dict "dependency" . "template" "fillBridge") }}

{{- /*
A copy of the fill policy for the one upgrade that adds or changes it. Helm writes the configurations before the API
server has taken the policy in, and may add an entry or remove a caBundle that a genCA chart had rendered. The copy is
in effect by then, since the pre hook runs in between.

Helm would delete it too early, so the post hook does, with a right that lasts as long as that hook. If the upgrade
fails first, the copy goes with the next one, or with the target that owns it.
*/}}
{{- define "_certs.fillBridge" }}
{{- with $name := include "_certs.bridgeName" $ }}
{{- $annotations := dict
  "helm.sh/hook" "pre-upgrade"
  "helm.sh/hook-weight" "-20"
  "helm.sh/hook-delete-policy" "before-hook-creation"
  "argocd.argoproj.io/hook" "Skip" }}
{{- include "_certs.fillObjects"
  (dict "context" $ "suffix" "-bridge" "annotations" $annotations "owner" $.bridgeOwner) }}
{{- $rule := dict
  "apiGroups" (list "admissionregistration.k8s.io")
  "resources" (list "mutatingadmissionpolicies" "mutatingadmissionpolicybindings")
  "verbs" (list "delete")
  "resourceNames" (list $name) }}
{{- include "_certs.roles" (dict
  "context" $ "suffix" "-bridge" "rules" (dict "" (list $rule))
  "hook" (dict "helm" "post-upgrade,post-rollback" "argo" "Skip" "weight" "-20")
  "account" (include "_certs.accountName" (dict "context" $))) }}
{{- end }}
{{- end }}

{{- /* The name of the copy, if this upgrade needs one. With no live target, no request can be refused. */}}
{{- define "_certs.bridgeName" -}}
{{- if not (hasKey . "bridgeOwner") -}}
  {{- $isNeeded := and .policies.fill .modes.hasHooks .release.IsUpgrade (not (include "_certs.fillIsLive" .)) -}}
  {{- /* Kept, so that all templates agree even if the cluster changes meanwhile. */ -}}
  {{- $_ := set . "bridgeOwner" (and $isNeeded (include "_certs.firstLiveTarget" . | fromJson)) -}}
{{- end -}}
{{- if .bridgeOwner }}{{ include "_certs.uniqueName" (dict "context" . "suffix" "-bridge") }}{{ end -}}
{{- end }}

{{- /* Prints "true" if the live policy is this revision's, and no failed upgrade has left a copy to remove. */}}
{{- define "_certs.fillIsLive" -}}
{{- $kind := "MutatingAdmissionPolicy" -}}
{{- $name := include "_certs.uniqueName" (dict "context" . "suffix" "-fill") -}}
{{- $copy := include "_certs.uniqueName" (dict "context" . "suffix" "-bridge") -}}
{{- $digest := dig "metadata" "annotations" "webhook-certs/digest" "" (lookup .policies.fill $kind "" $name) -}}
{{- $isSame := eq $digest (include "_certs.fillDigest" .) -}}
{{- if and $isSame (not (lookup .policies.fill $kind "" $copy)) }}true{{ end -}}
{{- end }}

{{- /* An owner reference as JSON, or an empty object. CRDs come last, since an uninstall may leave them. */}}
{{- define "_certs.firstLiveTarget" -}}
{{- $owner := dict -}}
{{- range $type := list
  (dict "key" "validatingWebhooks" "group" "admissionregistration" "kind" "ValidatingWebhookConfiguration")
  (dict "key" "mutatingWebhooks" "group" "admissionregistration" "kind" "MutatingWebhookConfiguration")
  (dict "key" "apiServices" "group" "apiregistration" "kind" "APIService")
  (dict "key" "crds" "group" "apiextensions" "kind" "CustomResourceDefinition") -}}
  {{- range $name := get $.targets $type.key -}}
    {{- if $owner }}{{ break }}{{ end -}}
    {{- with lookup (print $type.group ".k8s.io/v1") $type.kind "" $name -}}
      {{- $owner = dict "apiVersion" .apiVersion "kind" .kind "name" $name "uid" .metadata.uid -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
{{- toJson $owner -}}
{{- end }}
