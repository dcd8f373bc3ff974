{{/* For issuer.type static: issuer.caBundle as clean PEM, in base64. In every other mode, nothing. */}}
{{- define "_certs.staticBundle" -}}
{{- if and (eq .values.issuer.type "static") .values.issuer.caBundle -}}
{{- $text := .values.issuer.caBundle -}}
{{- $blocks := regexFindAll "-----BEGIN CERTIFICATE-----[^-]*-----END CERTIFICATE-----" $text -1 -}}
{{- $fault := "" -}}
{{- if gt (len $text) 262144 -}}
  {{- $fault = "is over the limit of 262144 bytes: keep only the CAs that are needed" -}}
{{- else if contains "PRIVATE KEY" $text -}}
  {{- $fault = "holds a private key, which Helm would store in its release record: give only certificates" -}}
{{- else if contains "-----BEGIN" (regexReplaceAll "\\s" $text "" | b64dec) -}}
  {{- $fault = "is base64-encoded: give the PEM text itself" -}}
{{- else if contains "\x00" $text -}}
  {{- $fault = "is UTF-16 or binary: save it as PEM in UTF-8" -}}
{{- else if not (regexMatch "-----(BEGIN|END)" $text) -}}
  {{- $fault = "holds no PEM block: to read a file, use --set-file issuer.caBundle=ca.crt" -}}
{{- else if ne (regexFindAll "-----(BEGIN|END)" $text -1 | len) (mul 2 (len $blocks) | int) -}}
  {{- $fault = "has a block that is cut off or is no CERTIFICATE: copy each from its BEGIN line to its END line" -}}
{{- end -}}
{{- $pem := "" -}}
{{- range $blocks -}}
  {{- $base64 := regexReplaceAll "-----[A-Z ]+-----|\\\\[nr]|\\s|\\x{a0}" . "" -}}
  {{- /* A certificate starts with 30 82 and its own length, which shows a lost line. */ -}}
  {{- $der := b64dec $base64 -}}
  {{- if or (lt (len $der) 4) (ne (len $der) (add 4 (mul 256 (index $der 2)) (index $der 3) | int)) -}}
    {{- $fault = $fault | default "has a cut-off or damaged certificate: copy it again, with all of its lines" -}}
  {{- end -}}
  {{- $lines := regexFindAll ".{1,64}" $base64 -1 | join "\n" -}}
  {{- $pem = printf "%s-----BEGIN CERTIFICATE-----\n%s\n-----END CERTIFICATE-----\n" $pem $lines -}}
{{- end -}}
{{- with $fault }}{{ fail (printf "webhook-certs: issuer.caBundle %s." .) }}{{ end -}}
{{- b64enc $pem -}}
{{- end -}}
{{- end }}
