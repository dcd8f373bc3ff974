{{- include "webhook-certs.v0.3.0.render" (dict "dependency" . "template" "releaseJob") }}

{{- /*
An ordinary Job, since on a first install no target exists before the release, and post hooks come only after
--wait. Its name is fixed, since Helm 3 cannot roll a failed upgrade back past a Job named per revision. It has no
TTL, since GitOps tools would take its absence for drift. The pre hook deletes it, so that it runs again.
*/}}
{{- define "webhook-certs.v0.3.0.releaseJob" }}
{{- if .modes.hasHooks }}
{{- /*
Argo CD waits for this Job, linger included, so it is skipped there when watch does the same work. It stays when it must
hold later waves back: in a wave that was asked for, or until the webhook is registered. It cannot run in an earlier
wave than its ServiceAccount.
*/}}
{{- $wave := int .values.jobs.argoSyncWave }}
{{- $isSpare := and .modes.watches (eq $wave 0) (not .values.webhookConfiguration.registerAfterReady) }}
{{- $accountWave := get .values.commonAnnotations "argocd.argoproj.io/sync-wave" | toString | atoi }}
{{- $annotations := dict
  "argocd.argoproj.io/hook" (ternary "Skip" "Sync" $isSpare)
  "argocd.argoproj.io/hook-delete-policy" "BeforeHookCreation"
  "argocd.argoproj.io/sync-wave" (max $wave $accountWave | toString)
  "webhook-certs/digest" (include "webhook-certs.v0.3.0.releaseDigest" .) }}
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

{{- /* Changes whenever the release Job would have new work. */}}
{{- define "webhook-certs.v0.3.0.releaseDigest" -}}
{{- print (include "webhook-certs.v0.3.0.releaseJobSpec" .) (toJson .configurations) | sha256sum | trunc 32 -}}
{{- end }}
