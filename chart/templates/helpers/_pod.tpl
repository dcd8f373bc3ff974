{{/* (context, image): a reference from a string, or from registry, repository, tag and digest. */}}
{{- define "webhook-certs.v0.3.0.image" -}}
{{- $image := .image -}}
{{- if kindIs "string" $image -}}
  {{- $image -}}
{{- else -}}
  {{- with $image.registry | default .context.values.global.imageRegistry }}{{ trimSuffix "/" . }}/{{ end -}}
  {{- $image.repository }}{{ with $image.tag }}:{{ . }}{{ end }}{{ with $image.digest }}@{{ . }}{{ end -}}
{{- end -}}
{{- end }}

{{- define "webhook-certs.v0.3.0.ownImage" -}}
{{- $image := merge (dict "tag" (.values.image.tag | default .chart.AppVersion)) .values.image -}}
{{- /* A published chart names its registry as the default, which is no choice of the user's. */ -}}
{{- if and .values.global.imageRegistry (eq $image.registry .defaults.image.registry) -}}
  {{- $_ := set $image "registry" .values.global.imageRegistry -}}
{{- end -}}
{{- include "webhook-certs.v0.3.0.image" (dict "context" . "image" $image) -}}
{{- end }}

{{/* (context, component): a pod's labels and annotations. No version is among them, since it would force a roll. */}}
{{- define "webhook-certs.v0.3.0.podMetadata" -}}
{{- $values := .context.values -}}
{{- $labels := merge (include "webhook-certs.v0.3.0.selector" . | fromYaml) $values.podLabels $values.commonLabels -}}
{{- $annotations := deepCopy $values.podAnnotations -}}
{{- if not $values.sidecarInjection -}}
  {{- $labels = merge $labels (dict "sidecar.istio.io/inject" "false" "kuma.io/sidecar-injection" "disabled") -}}
  {{- $noMesh := dict "linkerd.io/inject" "disabled" "consul.hashicorp.com/connect-inject" "false" -}}
  {{- $annotations = merge $annotations $noMesh -}}
{{- end -}}
{{- dict "labels" $labels "annotations" $annotations | include "webhook-certs.v0.3.0.yaml" -}}
{{- end }}

{{/* The fields of a pod's spec that values set once for all pods. */}}
{{- define "webhook-certs.v0.3.0.podSettings" -}}
{{- $values := .values -}}
{{- $pullSecrets := list -}}
{{- range $values.imagePullSecrets | default $values.global.imagePullSecrets -}}
  {{- $pullSecrets = append $pullSecrets (kindIs "string" . | ternary (dict "name" .) .) -}}
{{- end -}}
{{- $settings := pick $values
  "tolerations" "affinity" "topologySpreadConstraints" "priorityClassName" "runtimeClassName" -}}
{{- $nodes := deepCopy $values.nodeSelector -}}
{{- if not (hasKey $nodes "kubernetes.io/os") -}}
  {{- $_ := set $nodes "kubernetes.io/os" "linux" -}}
{{- else if not (get $nodes "kubernetes.io/os") -}}
  {{- $_ := unset $nodes "kubernetes.io/os" -}}
{{- end -}}
{{- $_ := set $settings "nodeSelector" $nodes -}}
{{- $_ = set $settings "securityContext" $values.podSecurityContext -}}
{{- $_ = set $settings "imagePullSecrets" $pullSecrets -}}
{{- range $key, $value := $settings }}{{ if not $value }}{{ $_ = unset $settings $key }}{{ end }}{{ end -}}
{{- set $settings "enableServiceLinks" false | include "webhook-certs.v0.3.0.yaml" -}}
{{- end }}

{{/*
(context, command, flags, account, component, restartPolicy, podDeadline, container): the pod of every Job, of the test
and of watch. `account` is the suffix of a hook's own ServiceAccount, and `container` holds more fields.
*/}}
{{- define "webhook-certs.v0.3.0.pod" -}}
{{- $context := .context -}}
{{- $component := .component | default "certificates" -}}
{{- $storage := include "webhook-certs.v0.3.0.withToken" (pick $context.values.jobs "volumes" "volumeMounts") | fromYaml -}}
metadata:
  {{- include "webhook-certs.v0.3.0.podMetadata" (dict "context" $context "component" $component) | nindent 2 }}
spec:
  {{- include "webhook-certs.v0.3.0.podSettings" $context | nindent 2 }}
  serviceAccountName: {{ include "webhook-certs.v0.3.0.accountName" (dict "context" $context "suffix" .account) | quote }}
  automountServiceAccountToken: false
  {{- if $context.values.jobs.hostNetwork }}
  hostNetwork: true
  dnsPolicy: ClusterFirstWithHostNet
  {{- end }}
  {{- with .podDeadline }}
  activeDeadlineSeconds: {{ . }}
  {{- end }}
  restartPolicy: {{ .restartPolicy | default "Never" }}
  containers:
    - name: webhook-certs
      image: {{ include "webhook-certs.v0.3.0.ownImage" $context | include "webhook-certs.v0.3.0.quoted" }}
      imagePullPolicy: {{ $context.values.image.pullPolicy }}
      args:
        {{- include "webhook-certs.v0.3.0.args" . | nindent 8 }}
      {{- with $context.values.env }}
      env:
        {{- include "webhook-certs.v0.3.0.yaml" . | nindent 8 }}
      {{- end }}
      resources:
        {{- include "webhook-certs.v0.3.0.yaml" $context.values.jobs.resources | nindent 8 }}
      securityContext:
        {{- include "webhook-certs.v0.3.0.yaml" $context.values.securityContext | nindent 8 }}
      terminationMessagePolicy: FallbackToLogsOnError
      volumeMounts:
        {{- include "webhook-certs.v0.3.0.yaml" $storage.volumeMounts | nindent 8 }}
      {{- with .container }}
      {{- include "webhook-certs.v0.3.0.yaml" . | nindent 6 }}
      {{- end }}
  volumes:
    {{- include "webhook-certs.v0.3.0.yaml" $storage.volumes | nindent 4 }}
{{- end }}
