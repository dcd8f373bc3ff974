{{/*
(context, policy, kind, since, versions): the apiVersion in which to render a policy; nothing if it is off. `since` is
the first Kubernetes that serves it by default, and `versions` are those that we can render, the newest first.
*/}}
{{- define "webhook-certs.v0.3.0.policyVersion" -}}
{{- $capabilities := .context.capabilities -}}
{{- $wish := get .context.values.admissionPolicies .policy -}}
{{- $group := "admissionregistration.k8s.io" -}}
{{- $served := list -}}
{{- range .versions -}}
  {{- if $capabilities.APIVersions.Has (printf "%s/%s/%s" $group . $.kind) }}{{ $served = append $served . }}{{ end -}}
{{- end -}}

{{- if and $wish $served -}}
  {{- printf "%s/%s" $group (first $served) -}}
{{- else if and $wish (ne (toString $wish) "auto") -}}
  {{- /* Helm lists kinds only when it has asked a cluster. Offline, even its version of Kubernetes is made up. */ -}}
  {{- if $capabilities.APIVersions.Has (print $group "/v1/ValidatingWebhookConfiguration") -}}
    {{- fail (print "webhook-certs: admissionPolicies." .policy " is " (toString $wish)
      ", but this cluster does not serve " .kind ", which is on by default from Kubernetes " .since
      ". Set it to auto or false.") -}}
  {{- end -}}
  {{- printf "%s/%s" $group (has $wish .versions | ternary $wish (last .versions)) -}}
{{- end -}}
{{- end }}

{{/* The apiVersion of each policy that is rendered, as YAML. `auto` gives way wherever `true` would fail. */}}
{{- define "webhook-certs.v0.3.0.policies" -}}
{{- range $policy, $wish := .values.admissionPolicies -}}
  {{- if and $wish (ne (toString $wish) "auto") (not $.modes.hasJobs) -}}
    {{- fail (print "webhook-certs: issuer.type static runs no Jobs, which admissionPolicies." $policy
      " is for. Set it to auto or false, or use issuer.type provided.") -}}
  {{- end -}}
{{- end -}}
{{- $isTheirAccount := .values.serviceAccount.name -}}
{{- if and $isTheirAccount (eq (toString .values.admissionPolicies.guard) "true") -}}
  {{- fail (print "webhook-certs: admissionPolicies.guard would deny every other write of the account in "
    "serviceAccount.name, which may be your operator's own. Remove one of the two.") -}}
{{- end -}}
{{- if .modes.hasJobs }}
fill: {{ include "webhook-certs.v0.3.0.policyVersion" (dict "context" . "policy" "fill"
  "kind" "MutatingAdmissionPolicy" "since" "1.36" "versions" (list "v1" "v1beta1")) | quote }}
{{- if not $isTheirAccount }}
guard: {{ include "webhook-certs.v0.3.0.policyVersion" (dict "context" . "policy" "guard"
  "kind" "ValidatingAdmissionPolicy" "since" "1.30" "versions" (list "v1")) | quote }}
{{- end }}
{{- end }}
{{- end }}

{{/* The name of the fill policy's parameter; nothing without that policy. It follows the Secret, as the CA does. */}}
{{- define "webhook-certs.v0.3.0.bundleSecretName" -}}
{{- if .policies.fill -}}
  {{- $secret := include "webhook-certs.v0.3.0.secretName" . -}}
  {{- if gt (len $secret) 239 }}{{ $secret = include "webhook-certs.v0.3.0.fit" (dict "text" $secret) }}{{ end -}}
  {{- print $secret "-policy-bundle" -}}
{{- end -}}
{{- end }}

{{/* (operations): the rules of a policy that match every kind of target. */}}
{{- define "webhook-certs.v0.3.0.targetResourceRules" -}}
{{- range $group, $resources := dict
  "admissionregistration.k8s.io" (list "validatingwebhookconfigurations" "mutatingwebhookconfigurations")
  "apiextensions.k8s.io" (list "customresourcedefinitions")
  "apiregistration.k8s.io" (list "apiservices") }}
- apiGroups: [{{ $group }}]
  apiVersions: [v1]
  resources: {{ toJson $resources }}
  operations: {{ toJson $.operations }}
  scope: Cluster
{{- end }}
{{- end }}
