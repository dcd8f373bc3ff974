{{/* (context, path): the duration at that path of the values, in seconds. */}}
{{- define "_certs.seconds" -}}
{{- $value := .context.values -}}
{{- range splitList "." .path }}{{ $value = get $value . }}{{ end -}}
{{- $text := include "_certs.checked" (dict "where" .path "value" $value "format" "duration") -}}
{{- $units := dict "s" 1 "m" 60 "h" 3600 "d" 86400 -}}
{{- $total := 0 -}}
{{- range regexFindAll "[0-9]+." $text -1 -}}
  {{- $unit := trunc -1 . -}}
  {{- $total = add $total (mul (trimSuffix $unit . | atoi) (get $units $unit)) -}}
{{- end -}}
{{- $total -}}
{{- end }}

{{/* (context, path, least, mostDays): that duration as it was written. It fails outside the limits. */}}
{{- define "_certs.duration" -}}
{{- $value := .context.values -}}
{{- range splitList "." .path }}{{ $value = get $value . }}{{ end -}}
{{- $seconds := include "_certs.seconds" . | int64 -}}
{{- $least := .least | default 0 -}}
{{- $mostDays := .mostDays | default 36500 -}}
{{- if or (lt $seconds $least) (gt $seconds (mul $mostDays 86400)) -}}
  {{- fail (printf "webhook-certs: %s %q is not valid: give from %ds to %dd." .path $value $least $mostDays) -}}
{{- end -}}
{{- $value -}}
{{- end }}

{{/* (context, of): the renewal window of the certificate or CA at that path, in seconds. */}}
{{- define "_certs.window" -}}
{{- $validity := include "_certs.seconds" (dict "context" .context "path" (print .of ".validity")) -}}
{{- $renewBefore := include "_certs.seconds" (dict "context" .context "path" (print .of ".renewBefore")) -}}
{{- min (div $validity 3) $renewBefore -}}
{{- end }}

{{/* The shortest renewal window of the certificates and of a CA of ours, in seconds. */}}
{{- define "_certs.shortestWindow" -}}
{{- $window := (first .certificates).window -}}
{{- range .certificates }}{{ $window = min $window .window }}{{ end -}}
{{- if eq .values.issuer.type "own" -}}
  {{- $window = min $window (include "_certs.window" (dict "context" . "of" "ca")) -}}
{{- end -}}
{{- $window -}}
{{- end }}
