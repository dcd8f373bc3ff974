{{- include "webhook-certs.v0.3.0.render" (dict "dependency" . "template" "releaseJob") }}

{{- /*
An ordinary Job, since on a first install no target exists before the release, and post hooks come only after
--wait. Its name is fixed, since Helm 3 cannot roll a failed upgrade back past a Job named per revision. It has no
TTL, since GitOps tools would take its absence for drift. The pre hook deletes it, so that it runs again.

A Job cannot be changed, and a post-renderer may change it where no template can see. So an upgrade that skips the pre
hook leaves the Job out, and Helm deletes it.
*/}}
{{- define "webhook-certs.v0.3.0.releaseJob" }}
{{- if and .modes.hasReleaseJob (not (include "webhook-certs.v0.3.0.isUnchanged" .)) }}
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
  {{- include "webhook-certs.v0.3.0.metadata"
    (dict "context" . "name" .names.releaseJob "annotations" $annotations) | nindent 2 }}
spec:
  {{- include "webhook-certs.v0.3.0.releaseJobSpec" . | nindent 2 }}
{{- end }}
{{- end }}

{{- define "webhook-certs.v0.3.0.releaseJobSpec" -}}
{{- $patience := include "webhook-certs.v0.3.0.seconds" (dict "context" . "path" "hooks.targetWait") -}}
{{- $flags := dict
  "phase" "release"
  "linger" (include "webhook-certs.v0.3.0.duration" (dict "context" . "path" "jobs.linger" "mostDays" 1))
  "target-idle" (printf "%ds" (max 30 $patience))
  "target-wait" (printf "%ds" (int .values.jobs.timeoutSeconds)) -}}
{{- /* Helm 3 takes a Job for failed only once it has used every try, and would wait for its own timeout. */ -}}
{{- include "webhook-certs.v0.3.0.jobSpec" (dict "context" . "command" "reconcile" "flags" $flags "usesEveryTry" true) -}}
{{- end }}
