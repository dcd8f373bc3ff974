{{/* What the values ask for, as YAML. */}}
{{- define "webhook-certs.v0.3.0.modes" -}}
{{- $values := .values -}}
{{- $targets := $values.targets -}}
{{- $namesTargets := or $targets.validatingWebhooks $targets.mutatingWebhooks $targets.crds $targets.apiServices -}}
{{- $remote := $values.remote.targets -}}
{{- $namesRemoteTargets := or $remote.validatingWebhooks $remote.mutatingWebhooks $remote.crds -}}

{{- $runsExample := $values.example.enabled -}}
{{- if not (kindIs "bool" $runsExample) -}}
  {{- $hasOtherServer := or $values.webhook.image $values.service.selector $namesTargets $namesRemoteTargets
    (and $values.webhooks $values.service.name) -}}
  {{- $runsExample = and .chart.IsRoot (not $hasOtherServer) -}}
{{- end -}}
{{- $rendersDeployment := or $values.webhook.image $runsExample -}}

{{- $waitsForWebhook := $values.hooks.waitForWebhook -}}
{{- if not (kindIs "bool" $waitsForWebhook) -}}
  {{- $waitsForWebhook = and $rendersDeployment (int $values.webhook.replicas) -}}
{{- end -}}

{{- $hasTargets := or $runsExample $values.webhooks $namesTargets $namesRemoteTargets
  $values.webhookConfiguration.registerAfterReady -}}
{{- $hasJobs := ne $values.issuer.type "static" -}}

hasJobs: {{ $hasJobs }}
hasHooks: {{ and $hasJobs $values.hooks.enabled }}
watches: {{ and $hasJobs (or $values.watch.enabled (not $values.hooks.enabled)) }}
hasCronJob: {{ and $hasJobs $values.cronJob.enabled }}
hasTargets: {{ not (empty $hasTargets) }}
lacksTargets: {{ and $hasJobs $targets.required (not $hasTargets) }}
hasRemote: {{ not (empty (or $values.remote.kubeconfigSecrets $values.remote.selector)) }}
namesRemoteTargets: {{ not (empty $namesRemoteTargets) }}
runsExample: {{ $runsExample }}
rendersDeployment: {{ not (empty $rendersDeployment) }}
waitsForWebhook: {{ not (empty $waitsForWebhook) }}
{{- end }}

{{/*
Prints "true" if the chart renders nothing by itself. When `library` is unset, that holds for a dependency with no
target, which is what --reuse-values leaves of a parent that has just added the include. The first release, which
names no prefix in Chart.yaml, is never a library.
*/}}
{{- define "webhook-certs.v0.3.0.isLibrary" -}}
{{- if kindIs "bool" .values.library -}}
  {{- if .values.library }}true{{ end -}}
{{- else if and .values.enabled (not .chart.IsRoot) (index .chart.Annotations "webhook-certs/templates") -}}
  {{- if (include "webhook-certs.v0.3.0.modes" . | fromYaml).lacksTargets }}true{{ end -}}
{{- end -}}
{{- end }}
