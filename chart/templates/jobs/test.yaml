{{- include "_certs.render" (dict "dependency" . "template" "testPod") }}

{{- /*
Helm 3 deletes a test pod before `--logs` reads it, so the pod stays until the next test. In another namespace than the
release's, where `--logs` never looks, it goes at once. With no target it has nothing to check.
*/}}
{{- define "_certs.testPod" }}
{{- if and .modes.hasHooks .modes.hasTargets }}
{{- $flags := dict "phase" "routine" }}
{{- $pod := include "_certs.pod" (dict "context" . "command" "check" "flags" $flags) | fromYaml }}
{{- $labels := merge (dict "webhook-certs/test" .id) $pod.metadata.labels }}
{{- $stays := eq .namespace .release.Namespace }}
{{- $hook := dict
  "helm.sh/hook" "test"
  "helm.sh/hook-delete-policy" (print "before-hook-creation" ($stays | ternary "" ",hook-succeeded,hook-failed"))
  "helm.sh/hook-output-log-policy" "hook-succeeded,hook-failed"
  "argocd.argoproj.io/hook" "Skip" }}
{{- $name := include "_certs.uniqueName" (dict "context" . "suffix" "-test") }}
{{- $annotations := merge $hook $pod.metadata.annotations }}
---
apiVersion: v1
kind: Pod
metadata:
  {{- include "_certs.metadata"
    (dict "context" . "name" $name "labels" $labels "annotations" $annotations) | nindent 2 }}
spec:
  activeDeadlineSeconds: {{ include "_certs.deadline" . }}
  {{- include "_certs.yaml" $pod.spec | nindent 2 }}
{{- end }}
{{- end }}
