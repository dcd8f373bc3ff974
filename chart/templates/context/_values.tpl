{{/*
(values, defaults): puts the defaults in place of missing values. Helm removes a value that is null, and
--reuse-values leaves out those that are new.
*/}}
{{- define "webhook-certs.v0.2.0.fillDefaults" -}}
{{- /* For these, null is how a user takes our default away. */ -}}
{{- $removable := list "podSecurityContext" "securityContext" "resources" "exemptNamespaces" -}}
{{- range $key, $default := .defaults -}}
  {{- $value := index $.values $key -}}
  {{- if or (has $key $removable) (kindIs "invalid" $default) -}}
  {{- else if kindIs "invalid" $value -}}
    {{- $_ := set $.values $key (deepCopy $default) -}}
  {{- else if and $default (kindIs "map" $default) -}}
    {{- include "webhook-certs.v0.2.0.fillDefaults" (dict "values" $value "defaults" $default) -}}
  {{- end -}}
{{- end -}}
{{- end }}

{{/* (values, dependency): passes every value that takes tpl through it. */}}
{{- define "webhook-certs.v0.2.0.expandAll" -}}
{{- $paths := list
  "namespaceOverride"
  "service.name" "service.additionalNames"
  "secret.name" "secret.caName" "secret.certManagerCertificate"
  "secret.extraKeys.certificate" "secret.extraKeys.privateKey" "secret.extraKeys.ca"
  "targets.validatingWebhooks" "targets.mutatingWebhooks" "targets.crds" "targets.apiServices" "targets.urls"
  "certificate.dnsNames" "certificate.ipAddresses"
  "issuer.secretName"
  "reload.restart.deployments" "reload.restart.statefulSets" "reload.restart.daemonSets"
  "webhook.serviceAccountName"
  "webhookConfiguration.name" "webhookConfiguration.exemptNamespaces"
  "clientAuth.configMapName"
  "remote.kubeconfigSecrets" "remote.formerKubeconfigSecrets" "remote.url"
  "remote.targets.validatingWebhooks" "remote.targets.mutatingWebhooks" "remote.targets.crds"
  "serviceAccount.name" -}}
{{- include "webhook-certs.v0.2.0.expand" (dict "values" .values "dependency" .dependency "paths" $paths) -}}
{{- range $key, $value := .values.service.selector -}}
  {{- $_ := set $.values.service.selector $key (tpl $value $.dependency) -}}
{{- end -}}
{{- range .values.webhooks -}}
  {{- include "webhook-certs.v0.2.0.expand" (dict "values" . "dependency" $.dependency "paths" (list "name" "url")) -}}
{{- end -}}
{{- end }}

{{/* (values, dependency, paths): passes the text, or the list of texts, at each path through tpl. */}}
{{- define "webhook-certs.v0.2.0.expand" -}}
{{- range .paths -}}
  {{- $keys := splitList "." . -}}
  {{- $group := $.values -}}
  {{- range initial $keys }}{{ $group = get $group . | default dict }}{{ end -}}
  {{- $value := get $group (last $keys) -}}
  {{- /* tpl is slow, and most values have nothing for it. */ -}}
  {{- if not (contains "{{" (toString $value)) -}}
  {{- else if kindIs "slice" $value -}}
    {{- $items := list -}}
    {{- range $value }}{{ $items = append $items (tpl . $.dependency) }}{{ end -}}
    {{- $_ := set $group (last $keys) $items -}}
  {{- else -}}
    {{- $_ := set $group (last $keys) (tpl $value $.dependency) -}}
  {{- end -}}
{{- end -}}
{{- end }}
