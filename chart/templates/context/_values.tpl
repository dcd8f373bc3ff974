{{/*
(values, defaults): puts the defaults in place of missing values. Helm removes a value that is null, and
--reuse-values leaves out those that are new.
*/}}
{{- define "_certs.fillDefaults" -}}
{{- /* For these, null is how a user takes our default away. */ -}}
{{- $removable := list "podSecurityContext" "securityContext" "resources" "exemptNamespaces" -}}
{{- range $key, $default := .defaults -}}
  {{- $value := index $.values $key -}}
  {{- if or (has $key $removable) (kindIs "invalid" $default) }}{{ continue }}{{ end -}}
  {{- if kindIs "invalid" $value -}}
    {{- $_ := set $.values $key (deepCopy $default) -}}
  {{- else if and $default (kindIs "map" $default) -}}
    {{- include "_certs.fillDefaults" (dict "values" $value "defaults" $default) -}}
  {{- end -}}
{{- end -}}
{{- end }}

{{/* (values, dependency): passes every value that takes tpl through it. */}}
{{- define "_certs.expandAll" -}}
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
{{- include "_certs.expand" (dict "values" .values "dependency" .dependency "paths" $paths) -}}
{{- range $index, $item := .values.additionalCertificates -}}
  {{- $place := printf "additionalCertificates[%d]" $index -}}
  {{- $own := list -}}
  {{- range $paths }}{{ $own = append $own (print $place "." .) }}{{ end -}}
  {{- include "_certs.expand" (dict "values" (dict $place $item) "dependency" $.dependency "paths" $own) -}}
{{- end -}}
{{- range $key, $value := .values.service.selector -}}
  {{- $template := dict "text" $value "where" "service.selector" "dependency" $.dependency -}}
  {{- $_ := set $.values.service.selector $key (include "_certs.expandText" $template) -}}
{{- end -}}
{{- range $webhook := .values.webhooks -}}
  {{- range $key, $value := pick $webhook "name" "url" -}}
    {{- $template := dict "text" $value "where" (print "webhooks[]." $key) "dependency" $.dependency -}}
    {{- $_ := set $webhook $key (include "_certs.expandText" $template) -}}
  {{- end -}}
{{- end -}}
{{- end }}

{{/* (values, dependency, paths): passes the text, or the list of texts, at each path through tpl. */}}
{{- define "_certs.expand" -}}
{{- range $path := .paths -}}
  {{- $keys := splitList "." $path -}}
  {{- $group := $.values -}}
  {{- range initial $keys }}{{ $group = get $group . | default dict }}{{ end -}}
  {{- $value := get $group (last $keys) -}}
  {{- $template := dict "where" $path "dependency" $.dependency -}}
  {{- if kindIs "slice" $value -}}
    {{- $items := list -}}
    {{- range $value -}}
      {{- $items = append $items (include "_certs.expandText" (set $template "text" .)) -}}
    {{- end -}}
    {{- $_ := set $group (last $keys) $items -}}
  {{- else if $value -}}
    {{- $_ := set $group (last $keys) (include "_certs.expandText" (set $template "text" $value)) -}}
  {{- end -}}
{{- end -}}
{{- end }}

{{/* (text, where, dependency): tpl is slow, and most texts have nothing for it. */}}
{{- define "_certs.expandText" -}}
{{- if contains "{{" .text -}}
  {{- /* Helm's error quotes the template, so with this comment it names the value. */ -}}
  {{- tpl (printf "{{/* %s */}}%s" .where .text) .dependency -}}
{{- else -}}
  {{- .text -}}
{{- end -}}
{{- end }}
