{{/* (where, value, format): prints the value, or fails with what would do. The format is "object" by default. */}}
{{- define "_certs.checked" -}}
{{- $label := "[a-z0-9]([-a-z0-9]*[a-z0-9])?" -}}
{{- $domain := printf "%s(\\.%s)*" $label $label -}}
{{- $hostLabel := "[A-Za-z0-9]([-A-Za-z0-9]{0,61}[A-Za-z0-9])?" -}}
{{- $host := printf "%s(\\.%s)*" $hostLabel $hostLabel -}}
{{- $labelValue := "[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?" -}}
{{- $octet := "(25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])" -}}
{{- $ipv4 := printf "%s(\\.%s){3}" $octet $octet -}}
{{- $ipv6 := "(G:){7}G|(G:){6}V4|(G(:G){0,6})?::((G:){0,6}(G|V4))?" | replace "G" "[0-9A-Fa-f]{1,4}"
  | replace "V4" $ipv4 -}}
{{- $urlPath := `/([^?#%\s[:cntrl:]]|%[0-9A-Fa-f]{2})*` -}}
{{- $formats := dict
  "label" (dict "pattern" $label "length" 63
    "give" `at most 63 lower-case letters, digits and "-"`)
  "labelKey" (dict "pattern" (printf "(%s/)?%s" $domain $labelValue) "except" "webhook-certs/.*" "length" 317
    "give" "a key such as team or example.com/team, outside webhook-certs/")
  "labelValue" (dict "pattern" (printf "(%s)?" $labelValue) "length" 63
    "give" `at most 63 letters, digits, "-", "_" and ".", with a letter or digit at both ends`)
  "object" (dict "pattern" $domain "length" 253
    "give" `at most 253 lower-case letters, digits, "-" and "."`)
  "secretPath" (dict "pattern" (printf "(%s/)?%s" $label $domain) "length" 317
    "give" "NAME or NAMESPACE/NAME of a Secret")
  "key" (dict "pattern" "[-._a-zA-Z0-9]+" "except" `\.|\.\..*` "length" 253
    "give" `a Secret key of letters, digits, "-", "_" and ".", such as cert.pem`)
  "domain" (dict "pattern" $domain "except" (print $ipv4 "|.*[^.]{64}.*") "length" 253
    "give" "a DNS name in lower case, such as cluster.local")
  "dnsName" (dict "pattern" (printf "(\\*\\.)?%s\\.?" $host) "except" $ipv4 "length" 253
    "give" "an ASCII DNS name such as hook.example.com, with no scheme or port, and not an address")
  "ip" (dict "pattern" (print $ipv4 "|" $ipv6) "length" 45
    "give" "an address such as 192.0.2.1 or 2001:db8::1")
  "url" (dict "pattern" (printf "https://(%s|\\[(%s)\\])(:[0-9]{1,5})?(%s)?" $host $ipv6 $urlPath) "length" 2048
    "give" (print "a URL such as https://hook.example.com:8443/validate; "
      "the API server rejects a user, a query and a fragment"))
  "path" (dict "pattern" (printf "/|(/%s)+/?" $domain) "length" 2048
    "give" (print "a path such as /validate-items; "
      `the API server takes only lower-case letters, digits, "-" and "." between slashes`))
  "webhookName" (dict "pattern" (printf "%s(\\.%s){2,}" $label $label) "length" 253
    "give" "a domain of three parts or more, such as items.example.com, as the API server demands")
  "duration" (dict "pattern" "([0-9]{1,10}[smhd]){1,4}" "length" 44
    "give" "a duration in s, m, h or d, such as 90s or 1h")
-}}
{{- $format := get $formats (.format | default "object") -}}
{{- $matches := regexMatch (printf "^(%s)$" $format.pattern) .value -}}
{{- $isExcepted := and $format.except (regexMatch (printf "^(%s)$" $format.except) .value) -}}
{{- if or (not $matches) $isExcepted (gt (len .value) $format.length) -}}
  {{- fail (printf "webhook-certs: %s %q is not valid: give %s." .where .value $format.give) -}}
{{- end -}}
{{- .value -}}
{{- end }}

{{/* (context, path, format): the list at that path of the values as JSON, with each item checked. */}}
{{- define "_certs.list" -}}
{{- $items := .context.values -}}
{{- range splitList "." .path }}{{ $items = get $items . }}{{ end -}}
{{- $items = $items | default list -}}
{{- range $items -}}
  {{- $_ := include "_certs.checked" (dict "where" $.path "value" . "format" $.format) -}}
{{- end -}}
{{- $items | uniq | toJson -}}
{{- end }}
