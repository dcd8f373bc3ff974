{{- /* The values of webhook-certs, made from this chart's own helpers and values. */}}
{{- define "my-webhook.webhookCerts" }}
{{- $name := include "my-webhook.fullname" . }}
namespaceOverride: {{ include "my-webhook.namespace" . | quote }}
image: { registry: example.com }
service: { name: {{ print $name "-webhook" | quote }} }
secret: { name: {{ print $name "-webhook-tls" | quote }} }
targets: { validatingWebhooks: [{{ quote $name }}] }
reload: { restart: { deployments: [{{ quote $name }}] } }
imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
tolerations: {{ toJson .Values.tolerations }}
# Helm returns only once the webhook answers. That takes a hook, so it follows hooks.enabled.
hooks: { waitForWebhook: {{ dig "hooks" "enabled" true (index .Values "webhook-certs") }} }
{{- end }}

{{ include "webhook-certs.resources" (dict "context" $ "values" (include "my-webhook.webhookCerts" . | fromYaml)) }}
