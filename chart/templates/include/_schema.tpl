{{/*
(value, schema, root, path): fails unless a passed value fits the schema, since Helm checks only its own values. It
knows the keywords that values.schema.json uses, and a test holds the schema to those. A null in a map is not checked.
*/}}
{{- define "_certs.checkSchema" -}}
{{- $value := .value -}}
{{- $schema := .schema -}}
{{- with get $schema "$ref" }}{{ $schema = get $.root.definitions (base .) }}{{ end -}}
{{- with include "_certs.schemaFault" (dict "value" $value "schema" $schema) | trim -}}
  {{- fail (printf "webhook-certs: in the values of the include, %s %s." $.path .) -}}
{{- end -}}

{{- if and (kindIs "slice" $value) $schema.items -}}
  {{- range $index, $item := $value -}}
    {{- $path := printf "%s[%d]" $.path $index -}}
    {{- include "_certs.checkSchema" (dict "value" $item "schema" $schema.items "root" $.root "path" $path) -}}
  {{- end -}}
{{- else if kindIs "map" $value -}}
  {{- $properties := $schema.properties | default dict -}}
  {{- range $key, $item := $value -}}
    {{- $path := list $.path $key | compact | join "." -}}
    {{- $inner := get $properties $key | default $schema.additionalProperties -}}
    {{- if kindIs "bool" $inner -}}
      {{- fail (printf "webhook-certs: in the values of the include, %s is unknown. The keys at that level are %s."
        $path (keys $properties | sortAlpha | join ", ")) -}}
    {{- else if and $inner (not (kindIs "invalid" $item)) -}}
      {{- include "_certs.checkSchema" (dict "value" $item "schema" $inner "root" $.root "path" $path) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
{{- end }}

{{/* (value, schema): what is wrong with the value itself, if anything. It is never printed, since it may be a key. */}}
{{- define "_certs.schemaFault" -}}
{{- $value := .value -}}
{{- $schema := .schema -}}
{{- $types := dict "map" "object" "slice" "array" "string" "string" "bool" "boolean" "float64" "number" -}}
{{- $type := get $types (kindOf $value) | default "null" -}}
{{- if and (eq $type "number") (eq $value (floor $value)) }}{{ $type = "integer" }}{{ end -}}
{{- $allowed := kindIs "string" $schema.type | ternary (list $schema.type) $schema.type -}}

{{- if and $allowed (not (has $type $allowed)) }}
  has the type {{ $type }}: give {{ without $allowed "null" | join " or " }}
  {{- if and (has "string" $allowed) (has $type (list "number" "integer" "boolean")) }}, by quoting it{{ end }}
{{- else if and $schema.enum (not (has $value $schema.enum)) }}
  must be one of {{ join ", " $schema.enum }}
{{- else if eq $type "integer" }}
  {{- if and (hasKey $schema "minimum") (lt $value $schema.minimum) }}
  must be at least {{ $schema.minimum }}
  {{- else if and (hasKey $schema "maximum") (gt $value $schema.maximum) }}
  must be at most {{ $schema.maximum }}
  {{- end }}
{{- else if eq $type "string" }}
  {{- if lt (len $value) (int $schema.minLength) }}
  must not be empty
  {{- else if and $schema.pattern (not (regexMatch $schema.pattern $value)) }}
  must match {{ $schema.pattern }}
  {{- end }}
{{- else if eq $type "array" }}
  {{- if lt (len $value) (int $schema.minItems) }}
  must not be empty
  {{- end }}
{{- else if eq $type "object" }}
  {{- $missing := list }}
  {{- range $schema.required }}
    {{- if kindIs "invalid" (index $value .) }}{{ $missing = append $missing . }}{{ end }}
  {{- end }}
  {{- with $missing }}
  needs {{ join " and " . }}
  {{- end }}
{{- end }}
{{- end }}
