{{/* (context, image): a reference from a string, or from registry, repository, tag and digest. */}}
{{- define "_certs.image" -}}
{{- $image := .image -}}
{{- if kindIs "string" $image -}}
  {{- $image -}}
{{- else -}}
  {{- with $image.registry | default .context.values.global.imageRegistry }}{{ trimSuffix "/" . }}/{{ end -}}
  {{- $image.repository }}{{ with $image.tag }}:{{ . }}{{ end }}{{ with $image.digest }}@{{ . }}{{ end -}}
{{- end -}}
{{- end }}

{{- define "_certs.ownImage" -}}
{{- $image := merge (dict "tag" (.values.image.tag | default .chart.AppVersion)) .values.image -}}
{{- /* A published chart names its registry as the default, which is no choice of the user's. */ -}}
{{- if and .values.global.imageRegistry (eq $image.registry .defaults.image.registry) -}}
  {{- $_ := set $image "registry" .values.global.imageRegistry -}}
{{- end -}}
{{- include "_certs.image" (dict "context" . "image" $image) -}}
{{- end }}

{{/* (context, component): a pod's labels and annotations. No version is among them, since it would force a roll. */}}
{{- define "_certs.podMetadata" -}}
{{- $values := .context.values -}}
{{- $labels := merge (include "_certs.selector" . | fromYaml) $values.podLabels $values.commonLabels -}}
{{- $annotations := deepCopy $values.podAnnotations -}}
{{- if not $values.sidecarInjection -}}
  {{- $labels = merge $labels (dict "sidecar.istio.io/inject" "false" "kuma.io/sidecar-injection" "disabled") -}}
  {{- $noMesh := dict "linkerd.io/inject" "disabled" "consul.hashicorp.com/connect-inject" "false" -}}
  {{- $annotations = merge $annotations $noMesh -}}
{{- end -}}
{{- dict "labels" $labels "annotations" $annotations | include "_certs.yaml" -}}
{{- end }}

{{/* The fields of a pod's spec that values set once for all pods. */}}
{{- define "_certs.podSettings" -}}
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
{{- set $settings "enableServiceLinks" false | include "_certs.yaml" -}}
{{- end }}

{{/*
(context, command, flags, account, component, restartPolicy, podDeadline, container): the pod of every Job, of the test
and of watch. `account` is the suffix of a hook's own ServiceAccount, and `container` holds more fields.
*/}}
{{- define "_certs.pod" -}}
{{- $context := .context -}}
{{- $component := .component | default "certificates" -}}
{{- $storage := include "_certs.withToken" (pick $context.values.jobs "volumes" "volumeMounts") | fromYaml -}}
metadata:
  {{- include "_certs.podMetadata" (dict "context" $context "component" $component) | nindent 2 }}
spec:
  {{- include "_certs.podSettings" $context | nindent 2 }}
  serviceAccountName: {{ include "_certs.accountName" (dict "context" $context "suffix" .account) | quote }}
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
      image: {{ include "_certs.ownImage" $context | include "_certs.quoted" }}
      imagePullPolicy: {{ $context.values.image.pullPolicy }}
      args:
        {{- include "_certs.args" . | nindent 8 }}
      {{- with $context.values.env }}
      env:
        {{- include "_certs.yaml" . | nindent 8 }}
      {{- end }}
      resources:
        {{- include "_certs.yaml" $context.values.jobs.resources | nindent 8 }}
      securityContext:
        {{- include "_certs.yaml" $context.values.securityContext | nindent 8 }}
      terminationMessagePolicy: FallbackToLogsOnError
      volumeMounts:
        {{- include "_certs.yaml" $storage.volumeMounts | nindent 8 }}
      {{- with .container }}
      {{- include "_certs.yaml" . | nindent 6 }}
      {{- end }}
  volumes:
    {{- include "_certs.yaml" $storage.volumes | nindent 4 }}
{{- end }}
