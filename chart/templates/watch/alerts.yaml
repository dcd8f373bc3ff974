{{- include "webhook-certs.v0.3.0.render" (dict "dependency" . "template" "alerts") }}

{{- define "webhook-certs.v0.3.0.alerts" }}
{{- if .values.watch.alerts.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "webhook-certs.v0.3.0.metadata" (dict
    "context" .
    "name" (.modes.watches | ternary .names.watch .names.cronJob)
    "component" (.modes.watches | ternary "watch" "certificates")
    "labels" .values.watch.alerts.labels) | nindent 2 }}
spec:
  groups:
    {{- if .modes.watches }}
    {{- include "webhook-certs.v0.3.0.watchAlerts" . | trim | nindent 4 }}
    {{- end }}
    {{- if .values.cronJob.enabled }}
    {{- include "webhook-certs.v0.3.0.renewalAlerts" . | trim | nindent 4 }}
    {{- end }}
{{- end }}
{{- end }}
