{{- include "_certs.render" (dict "dependency" . "template" "watch") }}

{{- define "_certs.watch" }}
{{- if .modes.watches }}
{{- $isSolo := not .modes.hasHooks }}
{{- /* It has a name of its own, since a server-side apply cannot change a live Deployment's strategy to Recreate. */}}
{{- $soloName := include "_certs.name" (dict "context" . "suffix" "-solo-watch") }}
{{- $name := $isSolo | ternary $soloName .names.watch }}
{{- $flags := dict
  "phase" "routine"
  "metrics-port" (int .values.watch.port)
  "target-wait" (include "_certs.duration" (dict "context" . "path" "hooks.targetWait" "mostDays" 1))
  "ready-when-trusted" $isSolo
  "wait-for-webhook" (and $isSolo .modes.waitsForWebhook) }}
{{- $annotations := dict "webhook-certs/digest" (include "_certs.digest" .) }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "_certs.metadata"
    (dict "context" . "name" $name "component" "watch" "annotations" $annotations) | nindent 2 }}
spec:
  # Runs may race, so it needs no leader election; one is enough, since the CronJob stands behind it.
  replicas: 1
  {{- if $isSolo }}
  # The old pod would undo the work of the new one, which then would never be ready to replace it.
  strategy:
    type: Recreate
  # Tools that go by the Deployment's conditions then fail before their own timeout.
  progressDeadlineSeconds: {{ int .values.jobs.timeoutSeconds }}
  {{- else if .values.jobs.hostNetwork }}
  # A new pod cannot start on a node where the old one holds the port.
  strategy:
    rollingUpdate: {maxUnavailable: 1, maxSurge: 0}
  {{- end }}
  selector:
    matchLabels:
      {{- include "_certs.selector" (dict "context" . "component" "watch") | nindent 6 }}
  template:
    {{- include "_certs.pod" (dict
      "context" .
      "command" "watch"
      "flags" $flags
      "component" "watch"
      "restartPolicy" "Always"
      "container" (include "_certs.watchContainer" . | fromYaml)) | nindent 4 }}
{{- end }}
{{- end }}

{{- define "_certs.watchContainer" }}
ports:
  - name: metrics
    containerPort: {{ int .values.watch.port }}
readinessProbe:
  httpGet: {path: /readyz, port: metrics}
  periodSeconds: {{ .modes.hasHooks | ternary 2 1 }}
  timeoutSeconds: 3
livenessProbe:
  httpGet: {path: /healthz, port: metrics}
  periodSeconds: 30
  timeoutSeconds: 5
{{- end }}
