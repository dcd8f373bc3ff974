{{- define "widget-operator.webhookCerts" }}
image: { registry: example.com }
service: { name: {{ quote .Release.Name }} }
secret: { name: {{ print .Release.Name "-tls" | quote }} }
targets:
  validatingWebhooks: [{{ quote .Release.Name }}]
  mutatingWebhooks: [{{ quote .Release.Name }}]
  crds: [widgets.example.com]
reload: { restart: { deployments: [{{ quote .Release.Name }}] } }
# Helm returns only once the webhooks answer. That takes a hook, so it follows hooks.enabled.
hooks: { waitForWebhook: {{ dig "hooks" "enabled" true (index .Values "webhook-certs") }} }
{{- end }}

{{ include "webhook-certs.resources" (dict "context" $ "values" (include "widget-operator.webhookCerts" . | fromYaml)) }}
