{{- include "_certs.render" (dict "dependency" . "template" "releaseJob") }}

{{- /*
An ordinary Job, since on a first install no target exists before the release, and post hooks come only after
--wait. Its name is fixed, since Helm 3 cannot roll a failed upgrade back past a Job named per revision. It has no
TTL, since GitOps tools would take its absence for drift. The pre hook deletes it, so that it runs again.

A Job cannot be changed, and a post-renderer may change it where no template can see. So an upgrade that skips the pre
hook leaves the Job out, and Helm deletes it.
*/}}
{{- define "_certs.releaseJob" }}
{{- if and .modes.hasReleaseJob (not (include "_certs.isUnchanged" .)) }}
{{- /* Under Argo CD it cannot run in an earlier wave than its ServiceAccount. */}}
{{- $accountWave := get .values.commonAnnotations "argocd.argoproj.io/sync-wave" | toString | atoi }}
{{- $annotations := dict
  "argocd.argoproj.io/hook" "Sync"
  "argocd.argoproj.io/hook-delete-policy" "BeforeHookCreation"
  "argocd.argoproj.io/sync-wave" (max (int .values.jobs.argoSyncWave) $accountWave | toString) }}
---
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "_certs.metadata" (dict "context" . "name" .names.releaseJob "annotations" $annotations) | nindent 2 }}
spec:
  {{- include "_certs.releaseJobSpec" . | nindent 2 }}
{{- end }}
{{- end }}

{{- define "_certs.releaseJobSpec" -}}
{{- $patience := include "_certs.seconds" (dict "context" . "path" "hooks.targetWait") -}}
{{- $flags := dict
  "phase" "release"
  "linger" (include "_certs.duration" (dict "context" . "path" "jobs.linger" "mostDays" 1))
  "target-idle" (printf "%ds" (max 30 $patience))
  "target-wait" (printf "%ds" (int .values.jobs.timeoutSeconds)) -}}
{{- /* Helm 3 takes a Job for failed only once it has used every try, and would wait for its own timeout. */ -}}
{{- include "_certs.jobSpec" (dict "context" . "command" "reconcile" "flags" $flags "usesEveryTry" true) -}}
{{- end }}
