{{/*
Takes a chart's description, and fails if these templates are another version's. All copies that were not packaged have
one prefix, so in an umbrella the templates of one would render the others.
*/}}
{{- define "_certs.checkOwnTemplates" -}}
{{- $sourceVersion := "0.3.0" -}}
{{- $theirs := index .Annotations "webhook-certs/source-version" -}}
{{- if ne $theirs $sourceVersion -}}
  {{- fail (print "webhook-certs: this release has copies of the chart's source in versions " $sourceVersion " and "
    $theirs ", whose templates have the same names. Use one version, or depend on the published chart.") -}}
{{- end -}}
{{- end }}
