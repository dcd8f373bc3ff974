{{/*
Takes any value, and prints it as YAML. Use it in place of toYaml, which prints nothing at all if it meets a control
character or a very long key, and changes line breaks. So toYaml gets only the parts whose JSON is plain ASCII with no
escape, and all other text is quoted.
*/}}
{{- define "_certs.yaml" -}}
{{- $plain := and (regexMatch `^[ -\[\]-~]*$` (toJson .)) (toYaml .) -}}
{{- $lines := list -}}
{{- if $plain -}}
  {{- $lines = list $plain -}}
{{- else if kindIs "map" . -}}
  {{- range $key, $value := . -}}
    {{- $key = include "_certs.quoted" $key -}}
    {{- /* YAML reads a long key only in this form. */ -}}
    {{- if gt (len $key) 1000 }}{{ $key = print "? " $key "\n" }}{{ end -}}
    {{- $lines = append $lines (print $key ":" (include "_certs.yaml" $value | nindent 2)) -}}
  {{- end -}}
{{- else if kindIs "slice" . -}}
  {{- range . -}}
    {{- $lines = append $lines (print "- " (include "_certs.yaml" . | replace "\n" "\n  ")) -}}
  {{- end -}}
{{- else -}}
  {{- $lines = list (include "_certs.quoted" .) -}}
{{- end -}}
{{- join "\n" $lines -}}
{{- end }}

{{/* Takes free text, and prints it as one line of YAML. Helm deletes these two words from whatever it renders. */}}
{{- define "_certs.quoted" -}}
{{- quote . | replace "<no value>" `\x3cno value>` -}}
{{- end }}

{{/*
(value, path): fails on a value that was damaged before it reached us. That is text in another encoding, as --set-file
can give it, or the map that a parent's fromYaml returns in place of an error.
*/}}
{{- define "_certs.checkIntact" -}}
{{- $value := .value -}}
{{- /* Only a part that shows a sign of either is searched. toJson marks each byte that is not UTF-8. */ -}}
{{- if regexMatch `\\ufffd|"Error":"error ` (toJson $value) -}}
  {{- if kindIs "map" $value -}}
    {{- if regexMatch "^error (converting YAML to|unmarshaling) JSON" (toString $value.Error) -}}
      {{- fail (printf "webhook-certs: %s comes from a fromYaml that failed: %s" .path $value.Error) -}}
    {{- end -}}
    {{- range $key, $item := $value -}}
      {{- include "_certs.checkIntact" (dict "value" $item "path" (list $.path $key | compact | join ".")) -}}
    {{- end -}}
  {{- else if kindIs "slice" $value -}}
    {{- range $index, $item := $value -}}
      {{- include "_certs.checkIntact" (dict "value" $item "path" (printf "%s[%d]" $.path $index)) -}}
    {{- end -}}
  {{- else if ne $value (list $value | toJson | fromJsonArray | first) -}}
    {{- fail (printf "webhook-certs: %s is not UTF-8 text. Save it as UTF-8." .path) -}}
  {{- end -}}
{{- end -}}
{{- end }}
