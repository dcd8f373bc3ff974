{{/*
The templates for parent charts. Each takes `(dict "context" $ "values" VALUES)`, where VALUES has the keys of our
values.yaml. When the dependency renders by itself, all but `resources` take its context instead: `.Subcharts.<alias>`.

Template names are global in Helm, so in an umbrella with two versions of this chart, one definition of each serves
both. The file with the shortest path wins, which is why this one is in no folder. Every other template is internal,
and has the prefix that Chart.yaml names. Packaging puts the version into it, so that each version keeps its own.
*/}}

{{/* Every object of this chart. */}}
{{- define "webhook-certs.resources" -}}
{{- include "_certs.dispatch" (dict "template" "resources" "argument" .) -}}
{{- end }}

{{- define "webhook-certs.serviceName" -}}
{{- include "_certs.dispatch" (dict "template" "serviceName" "argument" .) -}}
{{- end }}

{{- define "webhook-certs.secretName" -}}
{{- include "_certs.dispatch" (dict "template" "secretName" "argument" .) -}}
{{- end }}

{{/* One item of `volumes`. */}}
{{- define "webhook-certs.volume" -}}
{{- include "_certs.dispatch" (dict "template" "volume" "argument" .) -}}
{{- end }}

{{/* One item of `volumeMounts`. */}}
{{- define "webhook-certs.volumeMount" -}}
{{- include "_certs.dispatch" (dict "template" "volumeMount" "argument" .) -}}
{{- end }}

{{/* The body of a `clientConfig`. For a path, it takes `(list argument path)`. */}}
{{- define "webhook-certs.clientConfig" -}}
{{- $call := dict "template" "clientConfig" "argument" . -}}
{{- if kindIs "slice" . -}}
  {{- $_ := set $call "argument" (first .) -}}
  {{- $_ = set $call "path" (rest . | first | default "" | toString) -}}
{{- end -}}
{{- include "_certs.dispatch" $call -}}
{{- end }}
