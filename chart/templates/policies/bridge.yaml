{{- include "webhook-certs.v0.3.0.render" (dict "dependency" . "template" "fillBridge") }}

{{- /*
A copy of the fill policy for the one upgrade that adds or changes it. Helm writes the configurations just after the
policy. Under client-side apply it removes a caBundle that a genCA chart had rendered, before the API server has taken
the policy in. The copy is in effect by then, since the pre hook runs in between.

Helm would delete a hook before it applies the release, so the first copy has no such rule. A second one of the same
name replaces it afterwards, and is deleted. Server-side apply leaves the caBundle alone, and needs neither.
*/}}
{{- define "webhook-certs.v0.3.0.fillBridge" }}
{{- if and .policies.fill .modes.hasHooks .release.IsUpgrade (include "webhook-certs.v0.3.0.appliesClientSide" .) }}
{{- if not (include "webhook-certs.v0.3.0.fillIsLive" .) }}
{{- range $events, $deletion := dict
  "pre-upgrade" "before-hook-creation"
  "post-upgrade,pre-delete" "before-hook-creation,hook-succeeded,hook-failed" }}
{{- $annotations := dict
  "helm.sh/hook" $events
  "helm.sh/hook-weight" "-20"
  "helm.sh/hook-delete-policy" $deletion
  "argocd.argoproj.io/hook" "Skip" }}
{{- include "webhook-certs.v0.3.0.fillObjects" (dict "context" $ "suffix" "-bridge" "annotations" $annotations) }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}

{{- /* Prints "true" if the live policy is this revision's, and no failed upgrade has left a copy to remove. */}}
{{- define "webhook-certs.v0.3.0.fillIsLive" -}}
{{- $kind := "MutatingAdmissionPolicy" -}}
{{- $name := include "webhook-certs.v0.3.0.uniqueName" (dict "context" . "suffix" "-fill") -}}
{{- $copy := include "webhook-certs.v0.3.0.uniqueName" (dict "context" . "suffix" "-bridge") -}}
{{- $digest := dig "metadata" "annotations" "webhook-certs/digest" "" (lookup .policies.fill $kind "" $name) -}}
{{- $isSame := eq $digest (include "webhook-certs.v0.3.0.fillDigest" .) -}}
{{- if and $isSame (not (lookup .policies.fill $kind "" $copy)) }}true{{ end -}}
{{- end }}
