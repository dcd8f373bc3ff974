{{/* (context, dependency, parent, values): fills the context of a parent's include. */}}
{{- define "_certs.prepareInclude" -}}
{{- include "_certs.load" . -}}
{{- include "_certs.expandAll" (dict "values" .context.values "dependency" .dependency) -}}
{{- include "_certs.takePassedValues" . -}}
{{- include "_certs.identify" .context -}}
{{- include "_certs.identifyInclude" . -}}
{{- end }}

{{/*
(context, dependency, parent, values): the same, but calls with equal values share one context, since a parent may ask
for a clientConfig for each of many entries. It is not for `resources`, which changes its context.
*/}}
{{- define "_certs.prepareIncludeOnce" -}}
{{- $inputs := list .parent.Chart.Name .parent.Chart.IsRoot .values .dependency.Values -}}
{{- $key := print "webhookCertsPrepared " (toJson $inputs | sha256sum) -}}
{{- if not (hasKey .dependency $key) -}}
  {{- include "_certs.prepareInclude" . -}}
  {{- $_ := set .dependency $key .context -}}
{{- end -}}
{{- $_ := set . "context" (get .dependency $key) -}}
{{- end }}

{{/* (context, dependency, parent): every object of the chart. A test holds this list to the chart's own files. */}}
{{- define "_certs.resources" -}}
{{- $context := .context -}}
{{- if $context.values.enabled -}}
  {{- include "_certs.complete" $context -}}
  {{- include "_certs.checkSoleKeeper" . -}}
  {{- range list
    "releaseAccount" "networkPolicies" "policyRightsCheck" "fillPolicy" "fillBridge" "guardPolicy"
    "preHook" "releaseJob" "postHook" "cronJob" "testPod" "unregisterHook" "cleanupHook"
    "watch" "podMonitor" "alerts"
    "formerSecret" "service" "server" "webhookConfigurations" "registrations" -}}
    {{- include (print "_certs." .) $context -}}
  {{- end -}}
  {{- "\n" -}}
{{- end -}}
{{- end }}

{{/* (context, dependency, parent): fails if other Jobs of this release would undo the work of these. */}}
{{- define "_certs.checkSoleKeeper" -}}
{{- $context := .context -}}
{{- $kept := append $context.names.secrets $context.names.caSecret -}}

{{- include "_certs.buildOwnContext" .dependency -}}
{{- $own := .dependency.webhookCertsContext -}}
{{- if and $own.modes (eq $own.namespace $context.namespace) -}}
  {{- $shared := "" -}}
  {{- if eq $own.names.service $context.names.service -}}
    {{- range $kind, $names := $own.targets -}}
      {{- range $names }}{{ if has . (get $context.targets $kind) }}{{ $shared = print "target " . }}{{ end }}{{ end -}}
    {{- end -}}
  {{- end -}}
  {{- range prepend $own.names.secrets $own.names.caSecret -}}
    {{- if has . $kept }}{{ $shared = print "Secret " $own.namespace "/" . }}{{ end -}}
  {{- end -}}
  {{- with $shared -}}
    {{- $alias := $.dependency.Chart.Name -}}
    {{- fail (print "webhook-certs: both the include and the dependency itself render for " . ". Set " $alias
      ".library=true in the values of " $.parent.Chart.Name ". If --reuse-values has kept older values, use "
      "--reset-then-reuse-values instead.") -}}
  {{- end -}}
{{- end -}}

{{- /* The same call may come twice, as when a parent takes the checksum of its template. */ -}}
{{- $digest := list .parent.Chart.Name $context.values | toJson | sha256sum -}}
{{- range $name := $kept -}}
  {{- $secret := print $context.namespace "/" $name -}}
  {{- $key := print "webhookCertsKeeper " $secret -}}
  {{- if ne (get $.dependency $key | default $digest) $digest -}}
    {{- $fix := eq $name $context.names.caSecret | ternary
      "Give each its own secret.caName. To have one CA, keep one include, with additionalCertificates."
      "Give each its own secret.name." -}}
    {{- fail (print "webhook-certs: two includes render for Secret " $secret ". " $fix) -}}
  {{- end -}}
  {{- $_ := set $.dependency $key $digest -}}
{{- end -}}
{{- end }}
