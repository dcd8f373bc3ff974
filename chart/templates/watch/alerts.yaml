{{- include "_certs.render" (dict "dependency" . "template" "alerts") }}

{{- /* Nobody scrapes a watch that is on only by default, and its alerts would fire for ever. */}}
{{- define "_certs.alerts" }}
{{- if .values.watch.alerts.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "_certs.metadata" (dict
    "context" .
    "name" (.modes.isAskedToWatch | ternary .names.watch .names.cronJob)
    "component" (.modes.isAskedToWatch | ternary "watch" "certificates")
    "labels" .values.watch.alerts.labels) | nindent 2 }}
spec:
  groups:
    {{- if .modes.isAskedToWatch }}
    {{- include "_certs.watchAlerts" . | trim | nindent 4 }}
    {{- end }}
    {{- if .values.cronJob.enabled }}
    {{- include "_certs.renewalAlerts" . | trim | nindent 4 }}
    {{- end }}
{{- end }}
{{- end }}
