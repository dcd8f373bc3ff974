{{/* The names in secret.certManagerCertificate, as JSON. */}}
{{- define "_certs.namedCertificates" -}}
{{- $written := .values.secret.certManagerCertificate -}}
{{- $names := kindIs "slice" $written | ternary $written (list $written) | compact | uniq -}}
{{- range $names -}}
  {{- $_ := include "_certs.checked" (dict "where" "secret.certManagerCertificate" "value" .) -}}
{{- end -}}
{{- toJson $names -}}
{{- end }}

{{/*
The cert-manager Certificates that the Jobs may read, to see that they are gone, as JSON. An installer can grant only
rights that it holds, so one that no value names needs a sign that it matters: the live Secret names a Certificate of
its own name. Where nothing can be looked up, as under Argo CD, the sign is that the cluster has cert-manager.
*/}}
{{- define "_certs.formerCertificates" -}}
{{- $values := .values -}}
{{- $name := .names.secret -}}
{{- $grantsIt := and $values.rbac.create (ne $values.issuer.type "provided") -}}
{{- $named := include "_certs.namedCertificates" . | fromJsonArray -}}
{{- $certificates := list -}}
{{- if and $grantsIt $named -}}
  {{- $certificates = $named -}}
{{- else if and $grantsIt (.capabilities.APIVersions.Has "cert-manager.io/v1") -}}
  {{- $secret := lookup "v1" "Secret" .namespace $name -}}
  {{- $account := $values.serviceAccount.name | default "default" -}}
  {{- if $secret -}}
    {{- if eq (dig "metadata" "annotations" "cert-manager.io/certificate-name" "" $secret) $name -}}
      {{- $certificates = list $name -}}
    {{- end -}}
  {{- else if and $values.secret.name (not (lookup "v1" "ServiceAccount" .namespace $account)) -}}
    {{- $certificates = list $name -}}
  {{- end -}}
{{- end -}}
{{- toJson $certificates -}}
{{- end }}
