{{- define "widget-operator.webhookCerts" }}
image: { registry: example.com }
service: { name: {{ quote .Release.Name }} }
secret: { name: {{ print .Release.Name "-tls" | quote }} }
targets:
  validatingWebhooks: [{{ quote .Release.Name }}]
  mutatingWebhooks: [{{ quote .Release.Name }}]
  crds: [widgets.example.com]
reload: { restart: { deployments: [{{ quote .Release.Name }}] } }
hooks: { waitForWebhook: true }
{{- end }}

{{ include "webhook-certs.resources" (dict "context" $ "values" (include "widget-operator.webhookCerts" . | fromYaml)) }}
