{{/* What the values ask for, with each `auto` decided, as YAML. */}}
{{- define "_certs.modes" -}}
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
{{- $hasHooks := and $hasJobs $values.hooks.enabled -}}
{{- $hasRemote := or $values.remote.kubeconfigSecrets $values.remote.selector -}}
{{- $registers := $values.webhookConfiguration.registerAfterReady -}}
{{- $fills := (.policies).fill -}}

{{- $wish := toString $values.watch.enabled -}}
{{- $isAskedToWatch := or (eq $wish "true") (not $hasHooks) (and (eq $wish "auto") $values.watch.podMonitor.enabled) -}}
{{- /* The fill policy does not reach other clusters, and does not act when a provided Secret gets a new CA. */ -}}
{{- $hasUnfilledTarget := and $hasTargets (or (not $fills) $hasRemote (eq $values.issuer.type "provided")) -}}
{{- $watches := and $hasJobs (or $isAskedToWatch (and (eq $wish "auto") $hasUnfilledTarget)) -}}

{{- /* watch does the release Job's work, but only a Job can hold Argo CD's later waves back. */ -}}
{{- $hasReleaseJob := and $hasHooks (or (not $watches) $registers (int $values.jobs.argoSyncWave)) -}}

{{- /* An installer who neither renders a target nor grants a right on it may not be allowed to look it up. */ -}}
{{- $mayReadTargets := or $values.rbac.create (not $namesTargets) -}}
{{- $skipsWhenUnchanged := $values.hooks.skipWhenUnchanged -}}
{{- if not (kindIs "bool" $skipsWhenUnchanged) -}}
  {{- $skipsWhenUnchanged = and (or $watches $fills) $mayReadTargets -}}
{{- end -}}

hasJobs: {{ $hasJobs }}
hasHooks: {{ $hasHooks }}
watches: {{ not (empty $watches) }}
isAskedToWatch: {{ and $hasJobs (not (empty $isAskedToWatch)) }}
hasReleaseJob: {{ not (empty $hasReleaseJob) }}
skipsWhenUnchanged: {{ not (empty $skipsWhenUnchanged) }}
mayReadTargets: {{ $mayReadTargets }}
hasCronJob: {{ and $hasJobs $values.cronJob.enabled }}
hasTargets: {{ not (empty $hasTargets) }}
lacksTargets: {{ and $hasJobs $targets.required (not $hasTargets) }}
hasRemote: {{ not (empty $hasRemote) }}
namesRemoteTargets: {{ not (empty $namesRemoteTargets) }}
runsExample: {{ $runsExample }}
rendersDeployment: {{ not (empty $rendersDeployment) }}
waitsForWebhook: {{ not (empty $waitsForWebhook) }}
{{- end }}

{{/*
Prints "true" if the chart renders nothing by itself. When `library` is unset, that holds for a dependency with no
target, which is what --reuse-values leaves of a parent that has just added the include.
*/}}
{{- define "_certs.isLibrary" -}}
{{- if kindIs "bool" .values.library -}}
  {{- if .values.library }}true{{ end -}}
{{- else if and .values.enabled (not .chart.IsRoot) -}}
  {{- if (include "_certs.modes" . | fromYaml).lacksTargets }}true{{ end -}}
{{- end -}}
{{- end }}
