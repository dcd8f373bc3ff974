{{/* What ties a server and its configurations to the certificate. The public templates print these. */}}

{{- define "_certs.volume" -}}
{{- $secret := include "_certs.secretName" . -}}
- name: {{ include "_certs.volumeName" . | quote }}
  {{- with (.values.clientAuth).configMapName }}
  projected:
    sources:
      - secret:
          name: {{ quote $secret }}
      - configMap:
          name: {{ include "_certs.checked" (dict "where" "clientAuth.configMapName" "value" .) | quote }}
          items:
            - key: {{ include "_certs.quoted" $.values.clientAuth.key }}
              path: client-ca.crt
  {{- else }}
  secret:
    secretName: {{ quote $secret }}
  {{- end }}
{{- end }}

{{/* It has no subPath, since the kubelet never updates such a mount. */}}
{{- define "_certs.volumeMount" -}}
- name: {{ include "_certs.volumeName" . | quote }}
  mountPath: {{ include "_certs.quoted" .values.secret.mountPath }}
  readOnly: true
{{- end }}

{{/* (context, path) */}}
{{- define "_certs.clientConfig" -}}
service:
  name: {{ include "_certs.serviceName" .context | quote }}
  namespace: {{ quote .context.namespace }}
  port: {{ int .context.values.service.port }}
  {{- with .path }}
  path: {{ include "_certs.checked" (dict "where" "the webhook path" "value" . "format" "path") | quote }}
  {{- end }}
{{- with include "_certs.staticBundle" .context }}
caBundle: {{ quote . }}
{{- end }}
{{- end }}
