{{/*
The CEL of the fill policy. Every name from the values enters it through toJson, whose strings CEL reads as they are.
A match condition cannot use a policy's variables, so the shared parts are templates instead.
*/}}

{{/* Takes an expression for a caBundle, which CEL sees as base64 and cannot decode. */}}
{{- define "_certs.cel.holdsCertificate" -}}
{{- /* The header can start at three offsets in base64. The characters at its ends depend on its neighbours. */ -}}
{{- $headers := list -}}
{{- range list "" "-" "--" -}}
  {{- $headers = append $headers (print . "-----BEGIN CERTIFICATE-----" | b64enc | substr 4 36) -}}
{{- end -}}
{{- /* No certificate is shorter than this, so a header around a word is a placeholder too. */ -}}
(size({{ . }}) >= 360 && ({{ . }}.startsWith("{{ b64enc "-----BEGIN CERTIFICATE--" }}") ||
  {{ toJson $headers }}.exists(header, {{ . }}.contains(header))))
{{- end }}

{{/* Takes a list of names. Whether `host` is one of them, as `covers` in src/settings/names.ts decides. */}}
{{- define "_certs.cel.covers" -}}
{{- $exact := list -}}
{{- $parents := list -}}
{{- $ipv6 := list -}}
{{- range . -}}
  {{- $name := lower . | trimSuffix "." -}}
  {{- if contains ":" $name }}{{ $ipv6 = append $ipv6 (trimAll "[]" $name) -}}
  {{- else if hasPrefix "*." $name }}{{ $parents = append $parents (trimPrefix "*" $name) -}}
  {{- else }}{{ $exact = append $exact $name }}{{ end -}}
{{- end -}}
(host in {{ uniq $exact | toJson }}
{{- with $parents }} ||
  host.indexOf(".") > 0 && !isIP(host) && host.substring(host.indexOf(".")) in {{ toJson . }}
{{- end }}
{{- with $ipv6 }} ||
  isIP(host) && {{ toJson . }}.exists(each, isIP(each) && ip(each) == ip(host))
{{- end }})
{{- end }}

{{/*
Whether the entry `config` calls us. In a named target that is any name of a certificate, as in
src/plan/targets/ownership.ts. Elsewhere it is only our Services and URL hosts, since others may share a name such as
localhost or a wildcard.
*/}}
{{- define "_certs.cel.callsUs" -}}
{{- $own := list -}}
{{- $shared := list -}}
{{- range .certificates }}{{ $shared = concat $shared .otherNames | default list }}{{ end -}}
{{- range .names.services -}}
  {{- $host := printf "%s.%s.svc" . $.namespace -}}
  {{- $own = concat $own (list $host (print $host "." $.values.clusterDomain)) -}}
  {{- $shared = concat $shared (list . (trimSuffix ".svc" $host)) -}}
{{- end -}}
{{- range .urls }}{{ $own = append $own (urlParse .).hostname }}{{ end -}}
{{- $named := list -}}
{{- range $key, $resource := dict
  "validatingWebhooks" "validatingwebhookconfigurations" "mutatingWebhooks" "mutatingwebhookconfigurations"
  "crds" "customresourcedefinitions" "apiServices" "apiservices" -}}
  {{- range get $.targets $key }}{{ $named = append $named (print $resource "/" .) }}{{ end -}}
{{- end -}}
(has(config.service) ? [config.service.name + "." + config.service.namespace + ".svc"] :
  has(config.url) && isURL(config.url) ? [url(config.url).getHostname().lowerAscii()] : [])
.map(written, written.endsWith(".") ? written.substring(0, size(written) - 1) : written)
.exists(host, {{ include "_certs.cel.covers" $own }} ||
  {{ include "_certs.cel.covers" $shared }} &&
  request.resource.resource + "/" + object.metadata.?name.orValue("") in {{ toJson $named }})
{{- end }}

{{/* The entries of the object, each as the map that would hold its caBundle. */}}
{{- define "_certs.cel.entries" -}}
(request.resource.resource == "apiservices" ? [dyn(object).spec] :
  request.resource.resource == "customresourcedefinitions" ?
    [dyn(object).spec.?conversion.?webhook.?clientConfig.orValue({})] :
  dyn(object).?webhooks.orValue([]).map(hook, hook.clientConfig))
{{- end }}

{{/* Whether to fill the entry `config`. An APIService that skips verification may not have a caBundle. */}}
{{- define "_certs.cel.needsBundle" -}}
!(has(config.caBundle) && {{ include "_certs.cel.holdsCertificate" "config.caBundle" }}) &&
!config.?insecureSkipTLSVerify.orValue(false) &&
{{ include "_certs.cel.callsUs" . }}
{{- end }}

{{/* Whether another tool injects the caBundles of the object. */}}
{{- define "_certs.cel.hasInjector" -}}
{{- $injectors := include "_certs.injectors" . | fromYaml -}}
{{ toJson $injectors.sources }}
  .exists(key, object.metadata.?annotations[?key].orValue("").matches(r"{{ $injectors.sourcePattern }}")) ||
{{ toJson $injectors.switches }}
  .exists(key, object.metadata.?annotations[?key].orValue("").lowerAscii() == "true")
{{- end }}
