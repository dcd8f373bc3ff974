{{- /* kube-webhook-certgen's two Jobs, with the rights and the hooks that charts give them. */}}
{{- define "baseline.hook" -}}
name: {{ first . }}
annotations: {helm.sh/hook: {{ last . | quote }}, helm.sh/hook-delete-policy: "before-hook-creation,hook-succeeded"}
{{- end }}
{{- if eq .Values.shape "certgen" }}
{{- $name := .Release.Name }}
{{- $metadata := include "baseline.hook" (list $name "pre-install,pre-upgrade,post-install,post-upgrade") | nindent 2 }}
apiVersion: v1
kind: ServiceAccount
metadata: {{ $metadata }}
{{- range $kind, $rule := dict
  "Role" `{apiGroups: [""], resources: [secrets], verbs: [get, create]}`
  "ClusterRole" `{apiGroups: [admissionregistration.k8s.io], resources: ["*"], verbs: [get, update]}` }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata: {{ $metadata }}
rules: [{{ $rule }}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata: {{ $metadata }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ $name }}}
subjects: [{kind: ServiceAccount, name: {{ $name }}, namespace: {{ $.Release.Namespace }}}]
{{- end }}
{{- range $side, $args := dict
  "pre" (printf "create, --host=%s.%s.svc, --cert-name=tls.crt, --key-name=tls.key" $name .Release.Namespace)
  "post" (printf "patch, --webhook-name=%s, --patch-mutating=false" $name) }}
---
apiVersion: batch/v1
kind: Job
metadata: {{ include "baseline.hook" (list (printf "%s-%s" $name $side) (printf "%s-install,%s-upgrade" $side $side)) | nindent 2 }}
spec:
  template:
    spec:
      serviceAccountName: {{ $name }}
      restartPolicy: OnFailure
      securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: certgen
          {{- with $.Values.certgenImage }}
          image: {{ . }}
          args: [{{ $args }}, --namespace={{ $.Release.Namespace }}, --secret-name={{ $name }}-tls]
          {{- else }}
          image: {{ $.Values.image }}
          command: [node, --version]
          {{- end }}
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
{{- end }}
{{- end }}
