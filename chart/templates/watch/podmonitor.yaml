{{- include "_certs.render" (dict "dependency" . "template" "podMonitor") }}

{{- define "_certs.podMonitor" }}
{{- if .values.watch.podMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  {{- include "_certs.metadata"
    (dict "context" . "name" .names.watch "component" "watch" "labels" .values.watch.podMonitor.labels) | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "_certs.selector" (dict "context" . "component" "watch") | nindent 6 }}
  podMetricsEndpoints:
    - port: metrics
{{- end }}
{{- end }}
