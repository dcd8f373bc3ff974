{{- include "webhook-certs.v0.2.0.render" (dict "dependency" . "template" "testSweeper") }}

{{- /*
An uninstall does not delete hooks. This Job adopts the test pod by its label, and completes without starting a pod.
Helm then deletes the Job, and the test pod goes with its owner. So it needs no right and pulls no image.
*/}}
{{- define "webhook-certs.v0.2.0.testSweeper" }}
{{- if and .modes.hasHooks .modes.hasTargets (eq .namespace .release.Namespace) }}
{{- /* Argo CD runs no test, but runs a "post-delete" hook in spite of Skip. Only Helm ignores the capitals. */}}
{{- $hook := dict
  "helm.sh/hook" "Post-Delete"
  "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded,hook-failed"
  "argocd.argoproj.io/hook" "Skip" }}
{{- $name := include "webhook-certs.v0.2.0.uniqueName" (dict "context" . "suffix" "-sweep") }}
---
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "webhook-certs.v0.2.0.metadata" (dict "context" . "name" $name "annotations" $hook) | nindent 2 }}
spec:
  completions: 0
  activeDeadlineSeconds: {{ include "webhook-certs.v0.2.0.deadline" . }}
  manualSelector: true
  selector:
    matchLabels:
      webhook-certs/test: {{ quote .id }}
  # It never runs, but the cluster's policies judge it.
  template:
    {{- include "webhook-certs.v0.2.0.testPodTemplate" . | nindent 4 }}
{{- end }}
{{- end }}
