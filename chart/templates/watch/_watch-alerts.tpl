{{/* The rule group on the metrics of watch. */}}
{{- define "_certs.watchAlerts" }}
{{- /* The job label that the Prometheus operator gives a PodMonitor's targets. */}}
{{- $ours := printf "{job=%q}" (print .namespace "/" .names.watch) }}
{{- $where := printf "(Secret %s/%s)" .namespace .names.secret }}
{{- $caWindow := include "_certs.window" (dict "context" . "of" "ca") }}
- name: webhook-certs
  rules:
    {{- range $index, $certificate := .certificates }}
    {{- /* Only the series of an additional certificate has the label. */}}
    {{- $series := printf "%s, secret=%q}" (trimSuffix "}" $ours) (eq $index 0 | ternary "" .secret) }}
    - alert: WebhookCertsCertificateExpiring
      expr: webhook_certs_served_expiry_timestamp_seconds{{ $series }} - time() < {{ div .window 2 }}
      for: 10m
      labels:
        severity: critical
      annotations:
        summary: A pod serves a certificate that should have been renewed (Secret {{ $.namespace }}/{{ .secret }}).
    {{- end }}
    - alert: WebhookCertsCaExpiring
      expr: webhook_certs_ca_expiry_timestamp_seconds{{ $ours }} - time() < {{ div $caWindow 2 }}
      for: 10m
      labels:
        severity: warning
      annotations:
        summary: The CA should have been replaced {{ $where }}.
    - alert: WebhookCertsFailing
      expr: time() - webhook_certs_last_success_timestamp_seconds{{ $ours }} > 900
      for: 5m
      labels:
        severity: warning
      annotations:
        summary: No pass has succeeded for 15 minutes {{ $where }}.
    - alert: WebhookCertsStalePods
      expr: webhook_certs_stale_pods{{ $ours }} > 0
      for: 30m
      labels:
        severity: warning
      annotations:
        summary: Pods have not picked up the new certificate {{ $where }}.
    - alert: WebhookCertsAbsent
      expr: absent(webhook_certs_last_success_timestamp_seconds{{ $ours }})
      for: 15m
      labels:
        severity: warning
      annotations:
        summary: The watch is not being scraped {{ $where }}.
{{- end }}
