{{/* What ties a server and its configurations to the certificate. The public templates print these. */}}

{{- define "webhook-certs.v0.3.0.volume" -}}
{{- $secret := include "webhook-certs.v0.3.0.secretName" . -}}
- name: {{ include "webhook-certs.v0.3.0.volumeName" . | quote }}
  {{- with (.values.clientAuth).configMapName }}
  projected:
    sources:
      - secret:
          name: {{ quote $secret }}
      - configMap:
          name: {{ include "webhook-certs.v0.3.0.checked" (dict "where" "clientAuth.configMapName" "value" .) | quote }}
          items:
            - key: {{ include "webhook-certs.v0.3.0.quoted" $.values.clientAuth.key }}
              path: client-ca.crt
  {{- else }}
  secret:
    secretName: {{ quote $secret }}
  {{- end }}
{{- end }}

{{/* It has no subPath, since the kubelet never updates such a mount. */}}
{{- define "webhook-certs.v0.3.0.volumeMount" -}}
- name: {{ include "webhook-certs.v0.3.0.volumeName" . | quote }}
  mountPath: {{ include "webhook-certs.v0.3.0.quoted" .values.secret.mountPath }}
  readOnly: true
{{- end }}

{{/* (context, path) */}}
{{- define "webhook-certs.v0.3.0.clientConfig" -}}
service:
  name: {{ include "webhook-certs.v0.3.0.serviceName" .context | quote }}
  namespace: {{ quote .context.namespace }}
  port: {{ int .context.values.service.port }}
  {{- with .path }}
  path: {{ include "webhook-certs.v0.3.0.checked" (dict "where" "the webhook path" "value" . "format" "path") | quote }}
  {{- end }}
{{- with include "webhook-certs.v0.3.0.staticBundle" .context }}
caBundle: {{ quote . }}
{{- end }}
{{- end }}
