{{/* (template, argument, path): hands a public template's call to the version of the chart that it is about. */}}
{{- define "_certs.dispatch" -}}
{{- $call := dict "template" .template "path" .path -}}
{{- $argument := kindIs "map" .argument | ternary .argument dict -}}
{{- $usage := `(dict "context" $ "values" (include "mychart.webhookCerts" . | fromYaml))` -}}
{{- if and (hasKey $argument "context") (not (hasKey $argument "Chart")) -}}
  {{- with omit $argument "context" "values" "path" -}}
    {{- fail (printf "webhook-certs: the argument %q is unknown. Pass %s." (keys . | sortAlpha | first) $usage) -}}
  {{- end -}}
  {{- if not (and (kindIs "map" $argument.context) (hasKey $argument.context "Subcharts")) -}}
    {{- fail (printf "webhook-certs: the context is not your chart's own. Pass %s." $usage) -}}
  {{- end -}}
  {{- $_ := set $call "parent" $argument.context -}}
  {{- $_ = set $call "values" $argument.values -}}
  {{- $_ = set $call "path" (.path | default $argument.path | default "" | toString) -}}
  {{- include "_certs.findDependency" (dict "call" $call "charts" (list $argument.context)) -}}
{{- else if eq .template "resources" -}}
  {{- fail (printf "webhook-certs: webhook-certs.resources takes %s." $usage) -}}
{{- else if index (($argument.Chart).Annotations | default dict) "webhook-certs/chart" -}}
  {{- $_ := set $call "dependency" $argument -}}
{{- else -}}
  {{- fail (print "webhook-certs: its templates take its own context. Pass .Subcharts.<alias>, or "
    `(index .Subcharts "webhook-certs"), and keep the dependency enabled. Or pass ` $usage ".") -}}
{{- end -}}
{{- with $call.dependency -}}
  {{- $prefix := index .Chart.Annotations "webhook-certs/templates" -}}
  {{- if not $prefix -}}
    {{- fail (print "webhook-certs: the dependency " .Chart.Name " has version " .Chart.Version
      ", which cannot share a release with a later one. Update it.") -}}
  {{- end -}}
  {{- include (print $prefix ".answer") $call -}}
{{- end -}}
{{- end }}

{{/*
(call, charts): sets call.dependency to the nearest copy of this chart below those charts that can serve an include.
Among several at one depth, it takes the first that is set to be a library, or else the first.
*/}}
{{- define "_certs.findDependency" -}}
{{- $subcharts := list -}}
{{- $ours := list -}}
{{- $libraries := list -}}
{{- range .charts -}}
  {{- range .Subcharts -}}
    {{- $subcharts = append $subcharts . -}}
    {{- if index (.Chart.Annotations | default dict) "webhook-certs/templates" -}}
      {{- $ours = append $ours . -}}
      {{- if .Values.library }}{{ $libraries = append $libraries . }}{{ end -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
{{- if $ours -}}
  {{- $_ := set .call "dependency" (concat $libraries $ours | first) -}}
{{- else if $subcharts -}}
  {{- include "_certs.findDependency" (dict "call" .call "charts" $subcharts) -}}
{{- else -}}
  {{- fail (print "webhook-certs: chart " .call.parent.Chart.Name " has no webhook-certs dependency that can serve an "
    "include. Add or update it. If its condition switches it off, put the include under the same condition.") -}}
{{- end -}}
{{- end }}

{{/*
(template, dependency, path, parent, values): answers a public template. Only an include has a parent and values.
Other versions of the chart call this, so its arguments never change.
*/}}
{{- define "_certs.answer" -}}
{{- $call := set (pick . "template" "dependency" "path" "parent" "values") "context" dict -}}
{{- if not .parent -}}
  {{- include "_certs.prepareSubchart" $call -}}
{{- else if eq .template "resources" -}}
  {{- include "_certs.prepareInclude" $call -}}
{{- else -}}
  {{- include "_certs.prepareIncludeOnce" $call -}}
{{- end -}}
{{- if eq .template "resources" -}}
  {{- include "_certs.resources" $call -}}
{{- else if eq .template "clientConfig" -}}
  {{- include "_certs.clientConfig" $call -}}
{{- else -}}
  {{- include (print "_certs." .template) $call.context -}}
{{- end -}}
{{- end }}

{{/*
(context, dependency, template): prepares an answer from the dependency's own values. Only those that the answer needs
pass through tpl, since the others may themselves call a public template.
*/}}
{{- define "_certs.prepareSubchart" -}}
{{- include "_certs.load" . -}}
{{- if include "_certs.isLibrary" .context -}}
  {{- $why := .context.values.library | default false | ternary "is a library"
    "names no target, so nothing would get the caBundle and it acts as a library" -}}
  {{- fail (print "webhook-certs: the dependency " .dependency.Chart.Name " " $why ". Give webhook-certs." .template
    " the same dict as webhook-certs.resources, or give the dependency targets of its own.") -}}
{{- end -}}
{{- $needs := dict
  "serviceName" (list "service.name")
  "secretName" (list "secret.name")
  "volume" (list "secret.name" "clientAuth.configMapName")
  "volumeMount" list
  "clientConfig" (list "service.name") -}}
{{- $paths := append (get $needs .template) "namespaceOverride" -}}
{{- include "_certs.expand" (dict "values" .context.values "dependency" .dependency "paths" $paths) -}}
{{- include "_certs.identify" .context -}}
{{- end }}
