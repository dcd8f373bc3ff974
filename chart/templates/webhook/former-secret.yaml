{{- include "_certs.render" (dict "dependency" . "template" "formerSecret") }}

{{- /*
Helm 3 cannot roll back to a revision with a Secret that exists and that the present revision does not list. So a
Secret that this release has rendered, as with genCA, stays in its manifest as it is, until we have a CA of our own.
Neither Helm nor Flux may then undo a renewal: the one would delete the Secret, the other correct its drift.
*/}}
{{- define "_certs.formerSecret" }}
{{- with include "_certs.secretToList" . | fromJson }}
{{- $metadata := pick .metadata "name" "namespace" }}
{{- range $part, $live := pick .metadata "labels" "annotations" }}
  {{- $theirs := dict }}
  {{- range $key, $text := $live }}
    {{- if not (hasPrefix "webhook-certs/" $key) }}{{ $_ := set $theirs $key $text }}{{ end }}
  {{- end }}
  {{- $_ := set $metadata $part $theirs }}
{{- end }}
{{- $_ := set $metadata.annotations "helm.sh/resource-policy" "keep" }}
{{- $_ = set $metadata.annotations "helm.toolkit.fluxcd.io/driftDetection" "disabled" }}
---
{{ include "_certs.yaml" (set (pick . "apiVersion" "kind" "type" "immutable" "data") "metadata" $metadata) }}
{{- end }}
{{- end }}

{{- /* That Secret as JSON, or an empty object. Listing it would undo values that ask for a new certificate. */}}
{{- define "_certs.secretToList" -}}
{{- $secret := dict -}}
{{- $rotates := or .values.rotation.ca .values.rotation.certificate -}}
{{- $keepsCertificate := and (eq .values.issuer.type "own") (not $rotates) -}}
{{- if and (hasPrefix "v3." .capabilities.HelmVersion.Version) $keepsCertificate -}}
  {{- $secret = include "_certs.helmsSecret" . | fromJson -}}
{{- end -}}
{{- if and $secret (dig "data" "ca.crt" "" (lookup "v1" "Secret" .namespace .names.caSecret)) -}}
  {{- $secret = dict -}}
{{- end -}}
{{- toJson $secret -}}
{{- end }}

{{- /*
The live serving Secret as JSON, if an earlier revision has rendered what it holds, and else an empty object. A key that
we or a controller made must never get into Helm's history.
*/}}
{{- define "_certs.helmsSecret" -}}
{{- $secret := dict -}}
{{- if and .modes.hasHooks .release.IsUpgrade }}{{ $secret = lookup "v1" "Secret" .namespace .names.secret }}{{ end -}}
{{- $annotations := dig "metadata" "annotations" dict $secret -}}
{{- $isHelms := and $secret.data
  (eq (get $annotations "meta.helm.sh/release-name") .release.Name)
  (eq (get $annotations "meta.helm.sh/release-namespace") .release.Namespace)
  (not (hasKey $annotations "webhook-certs/issued")) -}}
{{- range dig "metadata" "managedFields" list $secret -}}
  {{- $isHelm := hasKey (dig "fieldsV1" "f:metadata" "f:annotations" dict .) "f:meta.helm.sh/release-name" -}}
  {{- $isOurs := hasPrefix "webhook-certs" .manager -}}
  {{- if and (hasKey .fieldsV1 "f:data") (not $isHelm) (not $isOurs) }}{{ $isHelms = false }}{{ end -}}
{{- end -}}
{{- if $isHelms }}{{ toJson $secret }}{{ else }}{}{{ end -}}
{{- end }}
