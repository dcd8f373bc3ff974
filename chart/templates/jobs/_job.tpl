{{/* Later than the run's own timeout: a pod that meets its deadline is deleted, and its log with it. */}}
{{- define "_certs.deadline" -}}
{{- add .values.jobs.timeoutSeconds 45 -}}
{{- end }}

{{/*
How long the pod of an uninstall's hook may take, the pull of its image included. It gets one try, so that a wrong image
does not hold the uninstall until Helm's timeout.
*/}}
{{- define "_certs.uninstallDeadline" -}}
{{- max 30 (div .values.jobs.timeoutSeconds 4) -}}
{{- end }}

{{/* (context, command, flags, account, podDeadline, usesEveryTry) */}}
{{- define "_certs.jobSpec" -}}
backoffLimit: {{ if .podDeadline }}0{{ else }}{{ int .context.values.jobs.backoffLimit }}{{ end }}
activeDeadlineSeconds: {{ include "_certs.deadline" .context }}
podFailurePolicy:
  rules:
    - action: Ignore
      onPodConditions:
        - type: DisruptionTarget
          status: "True"
    {{- if not .usesEveryTry }}
    # Wrong input: a retry cannot help.
    - action: FailJob
      onExitCodes:
        operator: In
        values: [2]
    {{- end }}
template:
  {{- include "_certs.pod" . | nindent 2 }}
{{- end }}

{{/* (context, suffix, hook, command, flags, account, podDeadline) */}}
{{- define "_certs.hookJob" }}
{{- $name := include "_certs.uniqueName" . }}
{{- $annotations := dict "helm.sh/hook-output-log-policy" "hook-failed" }}
---
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "_certs.metadata"
    (dict "context" .context "name" $name "hook" .hook "annotations" $annotations) | nindent 2 }}
spec:
  {{- include "_certs.jobSpec" . | nindent 2 }}
{{- end }}
