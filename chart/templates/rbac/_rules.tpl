{{/*
(context, isHook): the rules of a run as YAML, by namespace, with "" for the cluster. The pre hook gets fewer, since it
neither watches nor registers. A rule with no names would cover every object, so each list of names is tested first.
*/}}
{{- define "_certs.rules" -}}
{{- $context := .context -}}
{{- $kubeconfigs := dict -}}
{{- range list "remote.kubeconfigSecrets" "remote.formerKubeconfigSecrets" -}}
  {{- range include "_certs.list" (dict "context" $context "path" . "format" "secretPath") | fromJsonArray -}}
    {{- $namespace := contains "/" . | ternary (dir .) $context.namespace -}}
    {{- $_ := set $kubeconfigs $namespace (append (get $kubeconfigs $namespace | default list) (base .)) -}}
  {{- end -}}
{{- end -}}
"":
  {{- include "_certs.clusterRules" . | nindent 2 }}
{{ quote $context.namespace }}:
  {{- include "_certs.namedRules" . | nindent 2 }}
  {{- include "_certs.kubeconfigRules" (dict "secrets" (index $kubeconfigs $context.namespace)) | nindent 2 }}
  {{- include "_certs.unnamedRules" $context | nindent 2 }}
{{- range $namespace, $secrets := omit $kubeconfigs $context.namespace }}
{{ quote $namespace }}:
  {{- include "_certs.kubeconfigRules" (dict "secrets" $secrets) | nindent 2 }}
{{- end }}
{{- end }}

{{/* (context, isHook): the rights on named objects of our namespace. */}}
{{- define "_certs.namedRules" -}}
{{- $values := .context.values -}}
{{- $names := .context.names -}}
{{- $isProvided := eq $values.issuer.type "provided" -}}
{{- $read := and .context.modes.watches (not .isHook) | ternary "get, watch" "get" -}}
# Creating by name takes a server-side apply, which needs both create and patch.
- apiGroups: [""]
  resources: [secrets]
  verbs: [{{ $read }}, create, patch, update]
  resourceNames:
    - {{ quote $names.caSecret }}
    {{- with $names.bundleSecret }}
    - {{ quote . }}
    {{- end }}
    {{- if not $isProvided }}
    {{- range $names.secrets }}
    - {{ quote . }}
    {{- end }}
    {{- end }}
{{- with $isProvided | ternary $names.secret $values.issuer.secretName }}
- apiGroups: [""]
  resources: [secrets]
  verbs: [{{ $read }}]
  resourceNames: [{{ quote . }}]
{{- end }}
{{- with $names.services }}
- apiGroups: [""]
  resources: [services]
  verbs: [get]
  resourceNames: {{ toJson . }}
{{- end }}
{{- if not (or .isHook $values.serviceAccount.name) }}
# Runs publish their summary on it. An account of the user's is not ours to give a right on.
- apiGroups: [""]
  resources: [serviceaccounts]
  verbs: [get, patch]
  resourceNames: [{{ include "_certs.accountName" (dict "context" .context) | quote }}]
{{- end }}
{{- with $names.certificates }}
- apiGroups: [cert-manager.io]
  resources: [certificates]
  verbs: [get]
  resourceNames: {{ toJson . }}
{{- end }}
{{- if .context.modes.hasReleaseJob }}
- apiGroups: [batch]
  resources: [jobs]
  verbs: [delete]
  resourceNames: [{{ quote $names.releaseJob }}]
{{- end }}
{{- range $resource, $workloads := .context.restarts }}
{{- with $workloads }}
- apiGroups: [apps]
  resources: [{{ $resource }}]
  verbs: [get, patch]
  resourceNames: {{ toJson . }}
{{- end }}
{{- end }}
{{- if and $values.webhookConfiguration.registerAfterReady (not .isHook) }}
- apiGroups: [""]
  resources: [configmaps]
  verbs: [{{ $read }}, delete]
  resourceNames: [{{ quote $names.registrations }}]
{{- end }}
{{- end }}

{{/* (secrets): the rights on the kubeconfigs of one namespace. */}}
{{- define "_certs.kubeconfigRules" -}}
{{- range .secrets }}
- apiGroups: [""]
  resources: [secrets]
  verbs: [get]
  resourceNames: [{{ quote . }}]
{{- end }}
{{- end }}

{{/* The rights in our namespace that Kubernetes cannot grant by name. All but the first two are opt-in. */}}
{{- define "_certs.unnamedRules" -}}
- apiGroups: [""]
  resources: [events]
  verbs: [create]
- apiGroups: [discovery.k8s.io]
  resources: [endpointslices]
  verbs: [list]
{{- if .values.reload.nudge }}
- apiGroups: [""]
  resources: [pods]
  verbs: [patch]
{{- end }}
{{- if and .values.remote.selector (not .values.remote.namespaceSelector) }}
- apiGroups: [""]
  resources: [secrets]
  verbs: [get, list]
{{- end }}
{{- end }}

{{/* (context, isHook) */}}
{{- define "_certs.clusterRules" -}}
{{- $context := .context -}}
{{- $verbs := .isHook | default false | ternary "get, patch" "get, patch, watch" -}}
{{- with $context.targets.crds }}
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  verbs: [{{ $verbs }}]
  resourceNames: {{ toJson . }}
{{- end }}
{{- with $context.targets.apiServices }}
- apiGroups: [apiregistration.k8s.io]
  resources: [apiservices]
  verbs: [{{ $verbs }}]
  resourceNames: {{ toJson . }}
{{- end }}
{{- range $type := list "validating" "mutating" }}
{{- with get $context.targets (print $type "Webhooks") }}
- apiGroups: [admissionregistration.k8s.io]
  resources: [{{ $type }}webhookconfigurations]
  verbs: [{{ $verbs }}]
  resourceNames: {{ toJson . }}
{{- end }}
{{- if $context.values.webhookConfiguration.registerAfterReady }}
# For both kinds, so that one which is no longer wanted can be deleted.
- apiGroups: [admissionregistration.k8s.io]
  resources: [{{ $type }}webhookconfigurations]
  verbs: [{{ $verbs }}{{ if not $.isHook }}, create, delete{{ end }}]
  resourceNames: [{{ quote $context.names.configuration }}]
{{- end }}
{{- end }}
{{- if and $context.values.webhookConfiguration.registerAfterReady (not .isHook) }}
# An ownerReference needs the owner's uid.
- apiGroups: [admissionregistration.k8s.io]
  resources: [validatingwebhookconfigurations]
  verbs: [get]
  resourceNames: [{{ quote $context.names.owner }}]
{{- end }}
{{- if $context.values.remote.namespaceSelector }}
- apiGroups: [""]
  resources: [secrets]
  verbs: [get, list]
- apiGroups: [""]
  resources: [namespaces]
  verbs: [list]
{{- end }}
{{- end }}

{{/* The rules of the cleanup hook, by namespace. */}}
{{- define "_certs.cleanupRules" -}}
{{ quote .namespace }}:
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, delete]
    resourceNames: {{ concat .names.secrets (list .names.caSecret .names.bundleSecret) | compact | toJson }}
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
{{- end }}
