{{/*
The rule group on what kube-state-metrics reports of the CronJob. No rule reads the schedule: each compares the times
of the last run, the last success and the next run, so they hold for any schedule. None reads a `_created` series,
since OpenShift drops those.
*/}}
{{- define "_certs.renewalAlerts" }}
{{- $series := dict }}
{{- range list "spec_suspend" "next_schedule_time" "status_last_schedule_time" "status_last_successful_time" }}
  {{- $_ := set $series . (include "_certs.cronJobSeries" (dict "context" $ "name" .)) }}
{{- end }}
{{- /* A CronJob that has never succeeded has no series for it. */}}
{{- $lastSuccess := printf "(%s or vector(0))" $series.status_last_successful_time }}
{{- /* By then a run has ended, and Prometheus has seen it. Until then it also holds the next run back. */}}
{{- $runSeconds := add (include "_certs.deadline" .) 300 }}
{{- $cronJob := printf "CronJob %s/%s" .namespace .names.cronJob }}
{{- $labels := dict "severity" "warning" "namespace" .namespace "cronjob" .names.cronJob | toJson }}
{{- $advice := printf "It renews Secret %s. For the expiry and the cause, run: webhook-certs status -n %s --secret %s"
  (join ", " .names.secrets) .namespace .names.secret }}
- name: webhook-certs-renewal
  rules:
    - alert: WebhookCertsRenewalSuspended
      expr: |-
        {{ $series.spec_suspend }} == 1
      for: 15m
      labels: {{ $labels }}
      annotations:
        summary: {{ print $cronJob " is suspended." | quote }}
        description: {{ quote $advice }}
    {{- /* With a run every minute, each scrape may find one under way. A recent success tells that from failure. */}}
    - alert: WebhookCertsRenewalFailing
      expr: |-
        {{ $lastSuccess }}
        < {{ $series.status_last_schedule_time }}
        < time() - 300
      for: {{ $runSeconds }}s
      labels: {{ $labels }}
      annotations:
        summary: {{ print "The last run of " $cronJob " did not succeed." | quote }}
        description: {{ quote $advice }}
    - alert: WebhookCertsRenewalNotScheduled
      expr: |-
        {{ $series.next_schedule_time }} < time() - {{ $runSeconds }}
      for: 5m
      labels: {{ $labels }}
      annotations:
        summary: {{ print $cronJob " has not started a run that is due." | quote }}
        description: {{ quote $advice }}
    - alert: WebhookCertsRenewalMissing
      expr: |-
        absent({{ $series.spec_suspend }})
        {{- /* Watch has alerts of its own, so a cluster that runs it need not have kube-state-metrics. */}}
        {{- if .modes.isAskedToWatch }}
        and on () count(kube_deployment_spec_replicas)
        {{- end }}
      for: 15m
      labels: {{ $labels }}
      annotations:
        summary: {{ print $cronJob " is gone, or kube-state-metrics does not report it." | quote }}
        description: {{ quote $advice }}
{{- end }}

{{/*
(context, name): one series of our CronJob, however many replicas of kube-state-metrics report it. A scrape without
honor_labels moves the CronJob's namespace to exported_namespace, and puts the exporter's own in its place.
*/}}
{{- define "_certs.cronJobSeries" -}}
{{- $start := printf "kube_cronjob_%s{cronjob=%q" .name .context.names.cronJob -}}
{{- printf `max(%[1]s, namespace=%[2]q, exported_namespace=""} or %[1]s, exported_namespace=%[2]q})`
  $start .context.namespace -}}
{{- end }}
