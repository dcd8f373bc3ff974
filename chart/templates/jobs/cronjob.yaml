{{- include "_certs.render" (dict "dependency" . "template" "cronJob") }}

{{- define "_certs.cronJob" }}
{{- if .modes.hasCronJob }}
{{- $selector := include "_certs.selector" (dict "context" . "component" "certificates") | fromYaml }}
{{- /*
Argo CD calls a CronJob whose last run failed Degraded, and fails any sync that applies it, even the one with the cure.
A CronJob that is made anew has no last run. The second annotation keeps it out of the Application's health, on which
an app of apps waits; a sync ignores that annotation.
*/}}
{{- $syncOptions := get .values.commonAnnotations "argocd.argoproj.io/sync-options" }}
{{- $annotations := dict
  "argocd.argoproj.io/sync-options" (list "Force=true" "Replace=true" $syncOptions | compact | join ",")
  "argocd.argoproj.io/ignore-healthcheck" "true"
  "webhook-certs/digest" (include "_certs.digest" .) }}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  {{- include "_certs.metadata" (dict "context" . "name" .names.cronJob "annotations" $annotations) | nindent 2 }}
spec:
  {{- with .values.cronJob.schedule }}
  schedule: {{ include "_certs.quoted" . }}
  {{- else }}
  schedule: {{ include "_certs.defaultSchedule" . | quote }}
  # Otherwise kube-controller-manager and kube-state-metrics each go by their own zone.
  timeZone: Etc/UTC
  {{- end }}
  concurrencyPolicy: Forbid
  successfulJobsHistoryLimit: 1
  failedJobsHistoryLimit: 1
  jobTemplate:
    metadata:
      labels:
        {{- merge $selector .values.commonLabels | include "_certs.yaml" | nindent 8 }}
    spec:
      {{- include "_certs.jobSpec"
        (dict "context" . "command" "reconcile" "flags" (dict "phase" "routine")) | nindent 6 }}
{{- end }}
{{- end }}

{{- /*
Fails on a live CronJob that a downscaler has resumed with a deadline that it cannot meet. Helm leaves a field alone
that the chart does not render, and would conflict with the downscaler over one that it does.
*/}}
{{- define "_certs.checkCronJobCanStart" -}}
{{- $spec := dict -}}
{{- if and .modes.hasCronJob .release.IsUpgrade -}}
  {{- $spec = dig "spec" dict (lookup "batch/v1" "CronJob" .namespace .names.cronJob) -}}
{{- end -}}
{{- if and (lt (dig "startingDeadlineSeconds" 10 $spec | int) 10) (not $spec.suspend) -}}
  {{- fail (print "webhook-certs: CronJob " .names.cronJob " has startingDeadlineSeconds: "
    $spec.startingDeadlineSeconds ", so it misses its runs. Remove that, and upgrade again. Run: kubectl -n "
    .namespace " patch cronjob " .names.cronJob ` -p '{"spec":{"startingDeadlineSeconds":null}}'`) -}}
{{- end -}}
{{- end }}

{{- /*
Six runs in the shortest renewal window, but at most one a minute and at least one a day. Each step divides the hour or
the day, so the gaps are even. The offset spreads releases over the step.
*/}}
{{- define "_certs.defaultSchedule" -}}
{{- $minutes := div (include "_certs.shortestWindow" .) 360 -}}
{{- $step := 1 -}}
{{- range list 2 5 10 15 20 30 60 120 180 240 360 480 720 1440 -}}
  {{- if le . $minutes }}{{ $step = . }}{{ end -}}
{{- end -}}
{{- $offset := mod (adler32sum .id | atoi) $step -}}
{{- if eq $step 1440 -}}
  {{- printf "%d %d * * *" (mod $offset 60) (div $offset 60) -}}
{{- else if ge $step 60 -}}
  {{- printf "%d %d-23/%d * * *" (mod $offset 60) (div $offset 60) (div $step 60) -}}
{{- else -}}
  {{- printf "%d-59/%d * * * *" $offset $step -}}
{{- end -}}
{{- end }}
