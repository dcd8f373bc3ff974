{{- include "_certs.render" (dict "dependency" . "template" "registrations") }}

{{- /* The configurations that the Job creates once the pods serve. */}}
{{- define "_certs.registrations" }}
{{- if .values.webhookConfiguration.registerAfterReady }}
{{- $local := deepCopy .configurations }}
{{- range $local }}
  {{- /* Helm's own marks let it take the configuration over when registerAfterReady is switched off. */}}
  {{- $owner := dict "meta.helm.sh/release-name" $.release.Name "meta.helm.sh/release-namespace" $.release.Namespace }}
  {{- /* Argo CD would prune an object that has the release's labels and is in no manifest. */}}
  {{- $unpruned := dict
    "argocd.argoproj.io/sync-options" "Prune=false"
    "argocd.argoproj.io/compare-options" "IgnoreExtraneous" }}
  {{- $_ := set .metadata "annotations" (merge $owner $unpruned (.metadata.annotations | default dict)) }}
{{- end }}
{{- $remote := "[]" }}
{{- with .values.remote.url }}
  {{- $remote = include "_certs.configurations" (dict "context" $ "remoteUrl" .) }}
{{- end }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "_certs.metadata" (dict "context" . "name" .names.registrations) | nindent 2 }}
data:
  local.json: {{ toJson $local | quote }}
  remote.json: {{ quote $remote }}
  owner: {{ quote .names.owner }}
---
# It has no webhooks. It owns those that the Job registers, so that they go with the release even if no hook runs.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  {{- include "_certs.metadata" (dict "context" . "name" .names.owner "namespace" "") | nindent 2 }}
{{- end }}
{{- end }}

{{- /* Prints "true" if a configuration that Helm is about to take over still has that owner. */}}
{{- define "_certs.isStillOwned" -}}
{{- $owners := list -}}
{{- if .release.IsUpgrade -}}
  {{- range .configurations -}}
    {{- range dig "metadata" "ownerReferences" list (lookup .apiVersion .kind "" .metadata.name) -}}
      {{- $owners = append $owners .name -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
{{- if has .names.owner $owners }}true{{ end -}}
{{- end }}
