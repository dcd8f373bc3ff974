{{- include "_certs.render" (dict "dependency" . "template" "server") }}

{{- define "_certs.server" }}
{{- if .modes.rendersDeployment }}
{{- $webhook := .values.webhook }}
{{- $ours := dict "context" . "name" .names.server "component" "webhook" }}
{{- $server := .modes.runsExample | ternary "_certs.exampleServer" "_certs.userServer" }}
{{- $container := include $server . | fromYaml }}
{{- $readiness := merge (dict "periodSeconds" 2 "timeoutSeconds" 3) $container.ready }}
{{- $liveness := merge (dict "periodSeconds" 10 "timeoutSeconds" 3 "failureThreshold" 6) $container.live }}
{{- $storage := pick $webhook "volumes" "volumeMounts" }}
{{- if $webhook.serviceAccountName }}
  {{- $storage = include "_certs.withToken" (set $storage "isServer" true) | fromYaml }}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "_certs.metadata" $ours | nindent 2 }}
spec:
  replicas: {{ int $webhook.replicas }}
  strategy:
    rollingUpdate:
      {{- if $webhook.hostNetwork }}
      # A new pod cannot start on a node where the old one holds the port.
      maxUnavailable: 1
      maxSurge: 1
      {{- else }}
      maxUnavailable: 0
      maxSurge: 100%
      {{- end }}
  selector:
    matchLabels:
      {{- include "_certs.selector" $ours | nindent 6 }}
  template:
    metadata:
      {{- include "_certs.podMetadata" $ours | nindent 6 }}
    spec:
      {{- include "_certs.podSettings" . | nindent 6 }}
      {{- with $webhook.serviceAccountName }}
      {{- $account := include "_certs.checked" (dict "where" "webhook.serviceAccountName" "value" .) }}
      serviceAccountName: {{ quote $account }}
      {{- end }}
      automountServiceAccountToken: false
      {{- if $webhook.hostNetwork }}
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      {{- end }}
      terminationGracePeriodSeconds: 40
      containers:
        - name: webhook
          image: {{ include "_certs.quoted" $container.image }}
          imagePullPolicy: {{ $container.pullPolicy | default .values.image.pullPolicy }}
          {{- with $webhook.command }}
          command:
            {{- include "_certs.yaml" . | nindent 12 }}
          {{- end }}
          {{- with concat $container.args $webhook.args }}
          args:
            {{- include "_certs.yaml" . | nindent 12 }}
          {{- end }}
          {{- with concat .values.env $webhook.env }}
          env:
            {{- include "_certs.yaml" . | nindent 12 }}
          {{- end }}
          ports:
            - name: https
              containerPort: {{ int $webhook.port }}
          readinessProbe:
            {{- $webhook.readinessProbe | default $readiness | include "_certs.yaml" | nindent 12 }}
          livenessProbe:
            {{- $webhook.livenessProbe | default $liveness | include "_certs.yaml" | nindent 12 }}
          {{- if and (not .modes.runsExample) (semverCompare ">=1.30.0-0" .capabilities.KubeVersion.Version) }}
          # The Service's routes still lead here for a moment after the pod is told to stop.
          lifecycle:
            preStop:
              sleep:
                seconds: 5
          {{- end }}
          resources:
            {{- include "_certs.yaml" $webhook.resources | nindent 12 }}
          securityContext:
            {{- include "_certs.yaml" .values.securityContext | nindent 12 }}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            {{- include "_certs.volumeMount" . | nindent 12 }}
            {{- with $storage.volumeMounts }}
            {{- include "_certs.yaml" . | nindent 12 }}
            {{- end }}
      volumes:
        {{- include "_certs.volume" . | nindent 8 }}
        {{- with $storage.volumes }}
        {{- include "_certs.yaml" . | nindent 8 }}
        {{- end }}
{{- if gt (int $webhook.replicas) 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "_certs.metadata" $ours | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "_certs.selector" $ours | nindent 6 }}
{{- end }}
{{- end }}
{{- end }}

{{- /* What differs between the example server and the user's, as YAML. */}}
{{- define "_certs.exampleServer" }}
image: {{ include "_certs.ownImage" . | quote }}
args:
  - serve
  - --port={{ int .values.webhook.port }}
  - {{ print "--cert-dir=" .values.secret.mountPath | replace "$" "$$" | quote }}
  {{- if .values.clientAuth.configMapName }}
  - --client-ca=client-ca.crt
  {{- end }}
ready: {httpGet: {path: /readyz, port: 8080}}
live: {httpGet: {path: /healthz, port: 8080}}
{{- end }}

{{- define "_certs.userServer" }}
{{- $image := .values.webhook.image }}
image: {{ include "_certs.image" (dict "context" . "image" $image) | quote }}
{{- if kindIs "map" $image }}
pullPolicy: {{ toJson $image.pullPolicy }}
{{- end }}
args: []
ready: {tcpSocket: {port: https}}
live: {tcpSocket: {port: https}}
{{- end }}
