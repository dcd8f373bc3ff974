{{/* The apiVersion of each policy that is rendered, as YAML. `auto` gives way wherever `true` would fail. */}}
{{- define "_certs.policies" -}}
{{- $hasJobs := ne .values.issuer.type "static" -}}
{{- range $policy, $wish := .values.admissionPolicies -}}
  {{- if and $wish (ne (toString $wish) "auto") (not $hasJobs) -}}
    {{- fail (print "webhook-certs: issuer.type static runs no Jobs, which admissionPolicies." $policy
      " is for. Set it to auto or false, or use issuer.type provided.") -}}
  {{- end -}}
{{- end -}}
{{- if $hasJobs }}
fill: {{ include "_certs.fillVersion" . | quote }}
guard: {{ include "_certs.guardVersion" . | quote }}
{{- end }}
{{- end }}

{{- define "_certs.fillVersion" -}}
{{- $wish := toString .values.admissionPolicies.fill -}}
{{- $served := include "_certs.servedVersion" (dict "context" . "policy" "fill"
  "kind" "MutatingAdmissionPolicy" "since" "1.36" "versions" (list "v1" "v1beta1")) -}}
{{- if or $served (has $wish (list "auto" "false")) -}}
  {{- $served -}}
{{- else if and (eq $wish "true") (include "_certs.isToldOfBeta" .capabilities) -}}
  admissionregistration.k8s.io/v1beta1
{{- else -}}
  admissionregistration.k8s.io/v1
{{- end -}}
{{- end }}

{{/* Takes Helm's capabilities. Prints "true" if --kube-version names a Kubernetes with only the beta. */}}
{{- define "_certs.isToldOfBeta" -}}
{{- /* These Helms make up such a version when they are given none. */ -}}
{{- $madeUp := dict "v3.19" "v1.34.0" "v4.0" "v1.34.0" "v3.20" "v1.35.0" "v4.1" "v1.35.0" -}}
{{- $version := .KubeVersion.Version -}}
{{- $isGiven := ne $version (get $madeUp (regexFind `^v\d+\.\d+` .HelmVersion.Version)) -}}
{{- if and $isGiven (semverCompare ">=1.34.0-0 <1.36.0-0" $version) }}true{{ end -}}
{{- end }}

{{- define "_certs.guardVersion" -}}
{{- $wish := toString .values.admissionPolicies.guard -}}
{{- $served := include "_certs.servedVersion"
  (dict "context" . "policy" "guard" "kind" "ValidatingAdmissionPolicy" "since" "1.30" "versions" (list "v1")) -}}
{{- $isLikelyServed := and (not (include "_certs.seesCluster" .))
  (semverCompare ">=1.30.0-0" .capabilities.KubeVersion.Version) -}}
{{- if .values.serviceAccount.name -}}
  {{- if eq $wish "true" -}}
    {{- fail (print "webhook-certs: admissionPolicies.guard would deny every other write of the account in "
      "serviceAccount.name, which may be your operator's own. Remove one of the two.") -}}
  {{- end -}}
{{- else if or $served (eq $wish "true") (and (eq $wish "auto") $isLikelyServed) -}}
  admissionregistration.k8s.io/v1
{{- end -}}
{{- end }}

{{/*
(context, policy, kind, since, versions): the apiVersion in which Helm sees that kind, unless the policy is switched
off. It fails if the values insist on a kind that the cluster lacks. `versions` has the newest first.
*/}}
{{- define "_certs.servedVersion" -}}
{{- $wish := get .context.values.admissionPolicies .policy -}}
{{- $served := list -}}
{{- range .versions -}}
  {{- $apiVersion := print "admissionregistration.k8s.io/" . -}}
  {{- if $.context.capabilities.APIVersions.Has (print $apiVersion "/" $.kind) -}}
    {{- $served = append $served $apiVersion -}}
  {{- end -}}
{{- end -}}
{{- if and $wish $served -}}
  {{- first $served -}}
{{- else if and $wish (ne (toString $wish) "auto") (include "_certs.seesCluster" .context) -}}
  {{- fail (print "webhook-certs: admissionPolicies." .policy " is " (toString $wish)
    ", but this cluster does not serve " .kind ", which is on by default from Kubernetes " .since
    ". Set it to auto or false.") -}}
{{- end -}}
{{- end }}

{{/* Prints "true" if Helm or Argo CD has asked a cluster. Only then are kinds among the API versions. */}}
{{- define "_certs.seesCluster" -}}
{{- if .capabilities.APIVersions.Has "admissionregistration.k8s.io/v1/ValidatingWebhookConfiguration" }}true{{ end -}}
{{- end }}

{{/* The name of the fill policy's parameter; nothing without that policy. It follows the Secret, as the CA does. */}}
{{- define "_certs.bundleSecretName" -}}
{{- if .policies.fill -}}
  {{- $secret := include "_certs.secretName" . -}}
  {{- if gt (len $secret) 239 }}{{ $secret = include "_certs.fit" (dict "text" $secret) }}{{ end -}}
  {{- print $secret "-policy-bundle" -}}
{{- end -}}
{{- end }}

{{/*
(operations, more): the matchConstraints of a policy, for every kind of target and the rules in `more`. The API server
goes through each rule for every write of anyone, so they are few.
*/}}
{{- define "_certs.matchConstraints" -}}
matchPolicy: Exact
namespaceSelector: {}
objectSelector: {}
resourceRules:
  - apiGroups: [admissionregistration.k8s.io, apiextensions.k8s.io, apiregistration.k8s.io]
    apiVersions: ["*"]
    resources: [validatingwebhookconfigurations, mutatingwebhookconfigurations, customresourcedefinitions, apiservices]
    operations: {{ toJson .operations }}
    scope: "*"
  {{- with .more }}
  {{- nindent 2 . }}
  {{- end }}
{{- end }}
