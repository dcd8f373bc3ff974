{{/* (context, component) */}}
{{- define "_certs.selector" -}}
app.kubernetes.io/name: {{ eq .component "webhook" | ternary .context.server.app .context.app | quote }}
app.kubernetes.io/instance: {{ quote .context.release.Name }}
app.kubernetes.io/component: {{ quote .component }}
{{- end }}

{{/*
(context, name, component, namespace, labels, annotations, hook): the body of `metadata`. The component is
"certificates" by default. The namespace is the context's by default, and "" for a cluster-wide object.
*/}}
{{- define "_certs.metadata" -}}
{{- $context := .context -}}
{{- $standard := dict
  "app.kubernetes.io/version" $context.chart.AppVersion
  "app.kubernetes.io/managed-by" $context.release.Service
  "helm.sh/chart" (printf "webhook-certs-%s" $context.chart.Version | replace "+" "_" | trunc 63 | trimAll "-._") -}}
{{- $component := .component | default "certificates" -}}
{{- $selector := include "_certs.selector" (dict "context" $context "component" $component) | fromYaml -}}
{{- $labels := merge $selector $standard (.labels | default dict) $context.values.commonLabels -}}
{{- $hook := dict -}}
{{- with .hook }}{{ $hook = include "_certs.hookAnnotations" . | fromYaml }}{{ end -}}
name: {{ quote .name }}
{{- with hasKey . "namespace" | ternary .namespace $context.namespace }}
namespace: {{ quote . }}
{{- end }}
labels:
  {{- include "_certs.yaml" $labels | nindent 2 }}
{{- with merge $hook (.annotations | default dict) $context.values.commonAnnotations }}
annotations:
  {{- include "_certs.yaml" . | nindent 2 }}
{{- end }}
{{- end }}

{{/*
(helm, argo, weight): Helm's events and Argo CD's phase. On an object that has both, Argo CD follows its own annotation.
The low weights run ours before a parent's. Under Argo CD a Job shares a wave with its rights, since a wave is applied
by kind, with Jobs after RBAC, and each further wave adds a pause. Its delete hooks have no order, whatever their wave.
*/}}
{{- define "_certs.hookAnnotations" -}}
helm.sh/hook: {{ quote .helm }}
helm.sh/hook-weight: {{ quote .weight }}
helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded,hook-failed
argocd.argoproj.io/hook: {{ quote .argo }}
argocd.argoproj.io/sync-wave: {{ max (atoi .weight) -10 | quote }}
argocd.argoproj.io/hook-delete-policy: BeforeHookCreation,HookSucceeded
{{- end }}
