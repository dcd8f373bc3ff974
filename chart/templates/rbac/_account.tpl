{{/*
(context, suffix, hook, rules): a ServiceAccount with its roles and bindings. The rules are by namespace, with "" for
the cluster.
*/}}
{{- define "_certs.account" -}}
{{- $context := .context -}}
{{- $account := include "_certs.accountName" . -}}
{{- if not $context.values.serviceAccount.name }}
{{- $annotations := $context.values.serviceAccount.annotations }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "_certs.metadata"
    (dict "context" $context "name" $account "hook" .hook "annotations" $annotations) | nindent 2 }}
automountServiceAccountToken: false
{{- end }}
{{- include "_certs.roles" (set (pick . "context" "suffix" "hook" "rules") "account" $account) }}
{{- end }}

{{/* (context, suffix, hook, rules, account): the roles with those rules, bound to that account. */}}
{{- define "_certs.roles" -}}
{{- $context := .context -}}
{{- $name := include "_certs.uniqueName" . -}}
{{- range $namespace, $rules := .rules }}
{{- if and $rules $context.values.rbac.create }}
{{- $kind := empty $namespace | ternary "ClusterRole" "Role" }}
{{- $metadata := include "_certs.metadata"
  (dict "context" $context "name" $name "namespace" $namespace "hook" $.hook) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  {{- nindent 2 $metadata }}
rules:
  {{- include "_certs.yaml" $rules | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  {{- nindent 2 $metadata }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ quote $name }}
subjects:
  - kind: ServiceAccount
    name: {{ quote $.account }}
    namespace: {{ quote $context.namespace }}
{{- end }}
{{- end }}
{{- end }}
