{{/* (context, dependency, values): checks the values that a parent passes, and lays them over the context's. */}}
{{- define "_certs.takePassedValues" -}}
{{- $dependency := .dependency -}}
{{- $values := .context.values -}}
{{- /* As JSON, the values are a copy, and have the types that they would have in a values file. */ -}}
{{- $passed := dict -}}
{{- if kindIs "map" .values -}}
  {{- if hasKey .values "Error" -}}
    {{- fail (print "webhook-certs: the values of the include are not valid YAML: " .values.Error
      ". Pass each text through quote, or build the values with dict.") -}}
  {{- end -}}
  {{- include "_certs.checkIntact" (dict "value" (omit .values "global" "issuer") "path" "") -}}
  {{- $passed = .values | default dict | mustToJson | fromJson -}}
{{- else if not (kindIs "invalid" .values) -}}
  {{- fail (printf "webhook-certs: the values of the include are a %s. Pass a map; fromYaml makes one from text."
    (kindOf .values)) -}}
{{- end -}}
{{- include "_certs.dropEmptyNames" $passed -}}

{{- /* .Files hides values.schema.json, so files/ has a copy. */ -}}
{{- if not (hasKey $dependency "webhookCertsSchema") -}}
  {{- $_ := set $dependency "webhookCertsSchema" ($dependency.Files.Get "files/values.schema.json" | fromJson) -}}
{{- end -}}
{{- $schema := $dependency.webhookCertsSchema -}}
{{- include "_certs.checkSchema" (dict "value" $passed "schema" $schema "root" $schema "path" "") -}}

{{- $own := pick $values "image" "imagePullSecrets" "global" | deepCopy -}}
{{- include "_certs.overlay" (dict "base" $values "over" $passed "schema" $schema "root" $schema) -}}
{{- include "_certs.keepMirror" (dict "values" $values "own" $own "defaults" .context.defaults) -}}
{{- if kindIs "slice" ($passed.webhookConfiguration).exemptNamespaces -}}
  {{- $_ := set .context "exemptsByDefault" false -}}
{{- end -}}
{{- end }}

{{/* Takes the passed values. It leaves out empty names, so that targets and Services can be conditional. */}}
{{- define "_certs.dropEmptyNames" -}}
{{- $remote := kindIs "map" .remote | ternary .remote dict -}}
{{- range $group := list .targets $remote.targets .service -}}
  {{- if kindIs "map" $group -}}
    {{- range $key, $names := $group -}}
      {{- if kindIs "slice" $names }}{{ $_ := set $group $key (without $names "" nil) }}{{ end -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
{{- end }}

{{/*
(base, over, schema, root): merges maps and replaces all else, as Helm does. One of our values that is null counts as
not passed. Inside a map of free form, such as a security context, null removes the key.
*/}}
{{- define "_certs.overlay" -}}
{{- $properties := .schema.properties | default dict -}}
{{- range $key, $value := .over -}}
  {{- if kindIs "invalid" $value -}}
    {{- if not $properties }}{{ $_ := unset $.base $key }}{{ end -}}
  {{- else if kindIs "map" $value -}}
    {{- if not (kindIs "map" (get $.base $key)) }}{{ $_ := set $.base $key dict }}{{ end -}}
    {{- $schema := get $properties $key | default dict -}}
    {{- with get $schema "$ref" }}{{ $schema = get $.root.definitions (base .) }}{{ end -}}
    {{- include "_certs.overlay" (dict "base" (get $.base $key) "over" $value "schema" $schema "root" $.root) -}}
  {{- else -}}
    {{- if kindIs "slice" $value -}}
      {{- /* Laying an item over itself removes its nulls. */ -}}
      {{- range $value -}}
        {{- if kindIs "map" . -}}
          {{- include "_certs.overlay" (dict "base" . "over" . "schema" dict) -}}
        {{- end -}}
      {{- end -}}
    {{- end -}}
    {{- $_ := set $.base $key $value -}}
  {{- end -}}
{{- end -}}
{{- end }}

{{/*
(values, own, defaults): whatever a parent passes, its user can point our image at a mirror. So the dependency's own
values win where they change the image, and its pull secrets are kept.
*/}}
{{- define "_certs.keepMirror" -}}
{{- $image := .values.image -}}
{{- with .own.global.imageRegistry }}{{ $_ := set $image "registry" . }}{{ end -}}
{{- /* The parent's digest would override the user's tag. */ -}}
{{- if .own.image.tag }}{{ $_ := set $image "digest" "" }}{{ end -}}
{{- range $key, $value := .own.image -}}
  {{- if ne $value (get $.defaults.image $key) }}{{ $_ := set $image $key $value }}{{ end -}}
{{- end -}}
{{- $secrets := .values.imagePullSecrets -}}
{{- range .own.imagePullSecrets | default .own.global.imagePullSecrets -}}
  {{- $secrets = append $secrets (kindIs "string" . | ternary (dict "name" .) .) -}}
{{- end -}}
{{- $_ := set .values "imagePullSecrets" (uniq $secrets) -}}
{{- end }}
