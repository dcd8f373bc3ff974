{{/*
(context, dependency, parent): makes the names and selectors of an include unique to the parent and the Secret.

The objects that requests pass through (the Service, the Deployment and the configurations) cannot be renamed without
refusing some. So the first include of a parent that has such objects keeps the Secret out of their names. In a root
chart, that leaves the names which the dependency itself gives them, and a release can move to the include unnoticed.
*/}}
{{- define "_certs.identifyInclude" -}}
{{- $context := .context -}}
{{- $values := $context.values -}}
{{- $parent := .parent.Chart.Name -}}
{{- $chart := $context.chart.Name -}}

{{- if not .parent.Chart.IsRoot -}}
  {{- $id := print $context.id "/" $parent | sha256sum | trunc 8 -}}
  {{- $app := include "_certs.fit" (dict "text" $chart "suffix" (print "-" $id)) -}}
  {{- $_ := set $context "stem" (printf "%s-%s-%s" $context.release.Name $parent $chart) -}}
  {{- $_ = set $context "server" (dict "id" $id "tag" "" "app" $app) -}}
{{- end -}}

{{- $secret := print $context.namespace "/" (include "_certs.secretName" $context) -}}
{{- $id := list $context.id $parent $secret | join "/" | sha256sum | trunc 8 -}}
{{- $tag := print "-" $id -}}
{{- $_ := set $context "id" $id -}}
{{- $_ = set $context "tag" $tag -}}
{{- $_ = set $context "app" (include "_certs.fit" (dict "text" $chart "suffix" $tag)) -}}

{{- if or $values.service.selector $values.webhook.image $values.example.enabled $values.webhooks
  $values.webhookConfiguration.registerAfterReady -}}
  {{- $key := print "webhookCertsFirstServer " $parent -}}
  {{- if not (hasKey .dependency $key) -}}
    {{- include "_certs.buildOwnContext" .dependency -}}
    {{- $_ = set .dependency $key $secret -}}
  {{- end -}}
  {{- $isFirst := eq (get .dependency $key) $secret -}}
  {{- $dependencyHasTheNames := and .parent.Chart.IsRoot .dependency.webhookCertsContext.modes -}}
  {{- if or (not $isFirst) $dependencyHasTheNames -}}
    {{- $_ = set $context "server" (pick $context "id" "tag" "app") -}}
  {{- end -}}
{{- end -}}
{{- end }}
