{{- include "webhook-certs.v0.3.0.render" (dict "dependency" . "template" "alerts") }}

{{- /* Nobody scrapes a watch that is on only by default, and its alerts would fire for ever. */}}
{{- define "webhook-certs.v0.3.0.alerts" }}
{{- if .values.watch.alerts.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "webhook-certs.v0.3.0.metadata" (dict
    "context" .
    "name" (.modes.isAskedToWatch | ternary .names.watch .names.cronJob)
    "component" (.modes.isAskedToWatch | ternary "watch" "certificates")
    "labels" .values.watch.alerts.labels) | nindent 2 }}
spec:
  groups:
    {{- if .modes.isAskedToWatch }}
    {{- include "webhook-certs.v0.3.0.watchAlerts" . | trim | nindent 4 }}
    {{- end }}
    {{- if .values.cronJob.enabled }}
    {{- include "webhook-certs.v0.3.0.renewalAlerts" . | trim | nindent 4 }}
    {{- end }}
{{- end }}
{{- end }}
