{{/*
The CEL of the guard. It compares an object with what it was, and names as little of the release as it can: RBAC does
the naming, and an upgrade's pre hook runs with new values under the previous revision's guard.
*/}}

{{/* (now, before, except): whether two maps are equal but for some keys. It holds for fields that we do not know. */}}
{{- define "_certs.cel.same" -}}
{{- $except := toJson .except -}}
{{ .now }}.all(key, key in {{ $except }} ||
  key in {{ .before }} && {{ .now }}[key] == {{ .before }}[key]) &&
{{ .before }}.all(key, key in {{ $except }} || key in {{ .now }})
{{- end }}

{{/* (path, except): whether the map at that path of the object is unchanged but for some keys. It may be absent. */}}
{{- define "_certs.cel.keeps" -}}
{{- $select := "" -}}
{{- range .path }}{{ $select = print $select ".?" . }}{{ end -}}
[variables.now{{ $select }}.orValue({})].all(now, [variables.before{{ $select }}.orValue({})].all(before,
{{- include "_certs.cel.same" (dict "now" "now" "before" "before" "except" .except) | nindent 2 }}))
{{- end }}

{{/* (path, except): whether all that differs under the path's first key is those keys at its end. */}}
{{- define "_certs.cel.changesOnly" -}}
{{- $walked := list (first .path) -}}
{{- range rest .path -}}
  {{- include "_certs.cel.keeps" (dict "path" $walked "except" (list .)) }} &&{{ "\n" }}
  {{- $walked = append $walked . -}}
{{- end -}}
{{- include "_certs.cel.keeps" . -}}
{{- end }}

{{/*
(own, except): whether the metadata is unchanged but for the fields in `except`, the annotations in `own`, and what a
mutating webhook may do to any write. Validation comes after mutation, so it cannot tell that from our own change.
Such a webhook may add labels, and add or update annotations, but none that hands the object to another tool.
*/}}
{{- define "_certs.cel.keepsMetadata" -}}
{{- $injectors := include "_certs.injectors" . | fromYaml -}}
{{- $prefixes := list -}}
{{- range concat $injectors.sources $injectors.switches -}}
  {{- $prefixes = append $prefixes (regexReplaceAll "/inject-.*" . "/inject-" | regexQuoteMeta) -}}
{{- end -}}
{{- $ofOthers := list
  `(meta\.)?helm\.sh/` `argocd\.argoproj\.io/` `kubectl\.kubernetes\.io/last-applied-` `webhook-certs/` -}}
{{- $ofTools := concat (uniq $prefixes) $ofOthers | join "|" -}}
{{- /* The API server changes the first three by itself. */ -}}
{{- $free := concat (list "resourceVersion" "generation" "managedFields" "labels" "annotations")
  (.except | default list) -}}
{{ include "_certs.cel.keeps" (dict "path" (list "metadata") "except" $free) }} &&
variables.before.metadata.?labels.orValue({}).all(key,
  variables.now.metadata.?labels[?key] == variables.before.metadata.?labels[?key]) &&
variables.before.metadata.?annotations.orValue({}).all(key, variables.now.metadata.?annotations[?key].hasValue()) &&
variables.now.metadata.?annotations.orValue({}).all(key,
  {{- with .own }} key in {{ toJson . }} ||{{ end }}
  !key.matches(r"^({{ $ofTools }})") ||
  variables.now.metadata.?annotations[?key] == variables.before.metadata.?annotations[?key])
{{- end }}

{{/*
Whether the request comes from an account of ours. The hooks' accounts are known by their ends, which no override
changes, so the pre hook of an upgrade that renames everything is guarded too.
*/}}
{{- define "_certs.cel.isOurAccount" -}}
{{- $prefix := printf "system:serviceaccount:%s:" .namespace -}}
has(request.userInfo.username) && request.userInfo.username.startsWith({{ toJson $prefix }}) &&
(request.userInfo.username == {{ print $prefix (include "_certs.accountName" (dict "context" .)) | toJson }} ||
  ["-pre-", "-unregister-", "-cleanup-"].exists(hook, request.userInfo.username.endsWith(hook + {{ toJson .id }})))
{{- end }}
