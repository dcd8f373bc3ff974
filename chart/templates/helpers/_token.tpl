{{/*
(volumes, volumeMounts, isServer): those two lists with the API token added, as YAML. It is what Kubernetes would mount
by itself, spelled out, since policies often demand automountServiceAccountToken: false. A mount of the user's at that
path takes its place.
*/}}
{{- define "_certs.withToken" -}}
{{- $path := "/var/run/secrets/kubernetes.io/serviceaccount" -}}
{{- $storage := pick . "volumes" "volumeMounts" -}}
{{- $paths := list -}}
{{- range .volumeMounts }}{{ $paths = append $paths (toString .mountPath | clean) }}{{ end -}}
{{- if not (has $path $paths) -}}
  {{- $volume := include "_certs.tokenVolume" . | fromYaml -}}
  {{- $_ := set $storage "volumes" (append .volumes $volume) -}}
  {{- $mount := dict "name" $volume.name "mountPath" $path "readOnly" true -}}
  {{- $_ = set $storage "volumeMounts" (append .volumeMounts $mount) -}}
{{- end -}}
{{- include "_certs.yaml" $storage -}}
{{- end }}

{{/* (isServer) */}}
{{- define "_certs.tokenVolume" -}}
name: webhook-certs-api-access
projected:
  sources:
    # The API server extends a token of exactly this lifetime, for servers that read it only once.
    - serviceAccountToken: {path: token, expirationSeconds: 3607}
    - configMap:
        name: kube-root-ca.crt
        items: [{key: ca.crt, path: ca.crt}]
    - downwardAPI:
        items: [{path: namespace, fieldRef: {apiVersion: v1, fieldPath: metadata.namespace}}]
    {{- if .isServer }}
    # OpenShift adds this one.
    - configMap:
        name: openshift-service-ca.crt
        items: [{key: service-ca.crt, path: service-ca.crt}]
        optional: true
    {{- end }}
{{- end }}
