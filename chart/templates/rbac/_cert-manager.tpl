{{/*
The cert-manager Certificate that the Jobs may read, to see that it is gone. An installer can grant only rights that it
holds, so one that no value names needs a sign that it matters: the live Secret names a Certificate of its own name.
Where nothing can be looked up, as under Argo CD, the sign is that the cluster has cert-manager.
*/}}
{{- define "webhook-certs.v0.2.0.formerCertificate" -}}
{{- $values := .values -}}
{{- $name := .names.secret -}}
{{- $grantsIt := and $values.rbac.create (ne $values.issuer.type "provided") -}}
{{- if and $grantsIt $values.secret.certManagerCertificate -}}
  {{- $values.secret.certManagerCertificate -}}
{{- else if and $grantsIt (.capabilities.APIVersions.Has "cert-manager.io/v1") -}}
  {{- $secret := lookup "v1" "Secret" .namespace $name -}}
  {{- $account := $values.serviceAccount.name | default "default" -}}
  {{- if $secret -}}
    {{- if eq (dig "metadata" "annotations" "cert-manager.io/certificate-name" "" $secret) $name }}{{ $name }}{{ end -}}
  {{- else if and $values.secret.name (not (lookup "v1" "ServiceAccount" .namespace $account)) -}}
    {{- $name -}}
  {{- end -}}
{{- end -}}
{{- end }}
