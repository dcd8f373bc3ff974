{{- include "webhook-certs.v0.3.0.render" (dict "dependency" . "template" "podMonitor") }}

{{- define "webhook-certs.v0.3.0.podMonitor" }}
{{- if .values.watch.podMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  {{- include "webhook-certs.v0.3.0.metadata"
    (dict "context" . "name" .names.watch "component" "watch" "labels" .values.watch.podMonitor.labels) | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "webhook-certs.v0.3.0.selector" (dict "context" . "component" "watch") | nindent 6 }}
  podMetricsEndpoints:
    - port: metrics
{{- end }}
{{- end }}
