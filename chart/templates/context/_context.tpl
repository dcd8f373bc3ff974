{{/*
Every object is rendered from one context, a dict, and never from Helm's own. A template takes either that context, or
a dict of named arguments, which its comment lists in brackets. Templates can only print, so these steps fill a dict
that they are given:

  load       values (with the defaults), defaults, written (as Helm gave them), chart, release, capabilities
  expand     passes the values that are marked "(tpl)" through tpl
  identify   namespace, and what names are made of: stem, id, tag, app, server
  complete   policies, modes, names, urls, configurations, targets, certificates, restarts, flags; it fails on
             wrong values

A parent's include lays its values over the context's after `expand`, and changes what `identify` gave: see include/.
*/}}

{{/* (dependency, template): renders a template from the chart's own values. */}}
{{- define "_certs.render" -}}
{{- include "_certs.buildOwnContext" .dependency -}}
{{- $context := .dependency.webhookCertsContext -}}
{{- if $context.modes }}{{ include (print "_certs." .template) $context }}{{ end -}}
{{- end }}

{{/* Takes Helm's context of this chart, and stores ours in it, once. Ours has no modes if nothing is rendered. */}}
{{- define "_certs.buildOwnContext" -}}
{{- if not (hasKey . "webhookCertsContext") -}}
  {{- $context := dict -}}
  {{- include "_certs.load" (dict "context" $context "dependency" .) -}}
  {{- if and $context.values.enabled (not (include "_certs.isLibrary" $context)) -}}
    {{- include "_certs.expandAll" (dict "values" $context.values "dependency" .) -}}
    {{- include "_certs.identify" $context -}}
    {{- include "_certs.complete" $context -}}
  {{- end -}}
  {{- $_ := set . "webhookCertsContext" $context -}}
{{- end -}}
{{- end }}

{{/* (context, dependency) */}}
{{- define "_certs.load" -}}
{{- $dependency := .dependency -}}
{{- include "_certs.checkOwnTemplates" $dependency.Chart -}}
{{- /* .Files hides values.yaml, so files/ has a copy. */ -}}
{{- if not (hasKey $dependency "webhookCertsDefaults") -}}
  {{- $_ := set $dependency "webhookCertsDefaults" ($dependency.Files.Get "files/values.yaml" | fromYaml) -}}
{{- end -}}
{{- $values := deepCopy $dependency.Values -}}
{{- include "_certs.fillDefaults" (dict "values" $values "defaults" $dependency.webhookCertsDefaults) -}}
{{- $_ := set .context "values" $values -}}
{{- $_ = set .context "defaults" $dependency.webhookCertsDefaults -}}
{{- $_ = set .context "written" $dependency.Values -}}
{{- $exempt := ($values.webhookConfiguration).exemptNamespaces -}}
{{- $_ = set .context "exemptsByDefault" (deepEqual $exempt (list "{{ .Release.Namespace }}" "kube-system")) -}}
{{- $_ = set .context "chart" $dependency.Chart -}}
{{- $_ = set .context "release" $dependency.Release -}}
{{- $_ = set .context "capabilities" $dependency.Capabilities -}}
{{- end }}

{{- define "_certs.complete" -}}
{{- /* Most of `global` is for other charts, and issuer.caBundle has checks of its own. */ -}}
{{- include "_certs.checkIntact" (dict "value" (omit .values "global" "issuer") "path" "") -}}
{{- if .exemptsByDefault -}}
  {{- $_ := set .values.webhookConfiguration "exemptNamespaces" (list .namespace "kube-system") -}}
{{- end -}}
{{- $_ := set . "policies" (include "_certs.policies" . | fromYaml) -}}
{{- $_ = set . "modes" (include "_certs.modes" . | fromYaml) -}}
{{- $_ = set . "names" (include "_certs.names" . | fromYaml) -}}
{{- $_ = set . "urls" (include "_certs.urls" . | fromJsonArray) -}}
{{- $_ = set . "configurations" (include "_certs.configurations" (dict "context" .) | fromJsonArray) -}}
{{- $_ = set . "targets" (include "_certs.targets" . | fromJson) -}}
{{- $_ = set . "certificates" (include "_certs.certificates" . | fromJsonArray) -}}
{{- include "_certs.joinCertificates" . -}}
{{- include "_certs.checkConflicts" . -}}
{{- /* This fails on a damaged bundle even where no clientConfig is rendered. */ -}}
{{- $_ = include "_certs.staticBundle" . -}}
{{- if .modes.hasJobs -}}
  {{- $_ = set .names "certificates" (include "_certs.formerCertificates" . | fromJsonArray) -}}
  {{- $_ = set . "flags" (include "_certs.flags" . | fromJson) -}}
  {{- include "_certs.checkNamesFit" . -}}
  {{- include "_certs.checkCronJobCanStart" . -}}
{{- end -}}
{{- end }}
