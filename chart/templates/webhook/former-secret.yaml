{{- include "_certs.render" (dict "dependency" . "template" "formerSecret") }}

{{- /*
Helm 3 cannot roll back to a revision with a Secret that exists and that the present revision does not list. So a
Secret that this release has rendered, as with genCA, stays in its manifest as it is, until we have a CA of our own.
Neither Helm nor Flux may then undo a renewal: the one would delete the Secret, the other correct its drift.
*/}}
{{- define "_certs.formerSecret" }}
{{- range include "_certs.secretsToList" . | fromJson }}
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

{{- /* Those Secrets by name, as JSON. Listing one would undo values that ask for a new certificate. */}}
{{- define "_certs.secretsToList" -}}
{{- $secrets := dict -}}
{{- $rotates := or .values.rotation.ca .values.rotation.certificate -}}
{{- $keepsCertificate := and (eq .values.issuer.type "own") (not $rotates) -}}
{{- if and (hasPrefix "v3." .capabilities.HelmVersion.Version) $keepsCertificate -}}
  {{- range $name := .names.secrets -}}
    {{- with include "_certs.helmsSecret" (dict "context" $ "name" $name) | fromJson -}}
      {{- $_ := set $secrets $name . -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
{{- if and $secrets (dig "data" "ca.crt" "" (lookup "v1" "Secret" .namespace .names.caSecret)) -}}
  {{- $secrets = dict -}}
{{- end -}}
{{- toJson $secrets -}}
{{- end }}

{{- /*
(context, name): a live serving Secret as JSON, if an earlier revision has rendered what it holds, and else an empty
object. A key that we or a controller made must never get into Helm's history. We set Helm's annotations too, so on a
Secret with our marks only Helm's claim on the certificate counts, or the note that a run has made of it: see
src/cluster/secrets/from-helm.ts.
*/}}
{{- define "_certs.helmsSecret" -}}
{{- $secret := dict -}}
{{- $release := .context.release -}}
{{- if and .context.modes.hasHooks $release.IsUpgrade -}}
  {{- $secret = lookup "v1" "Secret" .context.namespace .name -}}
{{- end -}}
{{- $annotations := dig "metadata" "annotations" dict $secret -}}
{{- $isHelms := and $secret.data
  (eq (get $annotations "meta.helm.sh/release-name") $release.Name)
  (eq (get $annotations "meta.helm.sh/release-namespace") $release.Namespace) -}}
{{- $key := include "_certs.certificateKey" ($secret.data | default dict) -}}
{{- $note := dig "data" $key "" $secret | sha256sum | print "manifest:" -}}
{{- $isRendered := or (not (hasKey $annotations "webhook-certs/format-version"))
  (eq (get $annotations "webhook-certs/from-helm") $note) -}}
{{- range dig "metadata" "managedFields" list $secret -}}
  {{- $isHelm := contains "helm" .manager -}}
  {{- if and $isHelm (hasKey (dig "fieldsV1" "f:data" dict .) (print "f:" $key)) }}{{ $isRendered = true }}{{ end -}}
  {{- $claimed := dig "fieldsV1" "f:metadata" "f:annotations" dict . -}}
  {{- $isHelm = or $isHelm (hasKey $claimed "f:meta.helm.sh/release-name") -}}
  {{- $isOurs := hasPrefix "webhook-certs" .manager -}}
  {{- if and (hasKey .fieldsV1 "f:data") (not $isHelm) (not $isOurs) }}{{ $isHelms = false }}{{ end -}}
{{- end -}}
{{- if and $isHelms $isRendered }}{{ toJson $secret }}{{ else }}{}{{ end -}}
{{- end }}

{{/* Takes a Secret's data: the key of its certificate, among the layouts of src/cluster/secrets/serving-secret.ts. */}}
{{- define "_certs.certificateKey" -}}
{{- $found := "tls.crt" -}}
{{- range $key := list "server-cert.pem" "cert" "tls.crt" }}{{ if get $ $key }}{{ $found = $key }}{{ end }}{{ end -}}
{{- $found -}}
{{- end }}
