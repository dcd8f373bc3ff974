{{/*
The annotations by which other tools are asked to inject a caBundle, as in src/cluster/targets/injectors.ts. One of
`sources` is in effect if its value matches `sourcePattern`, and one of `switches` if it is "true" in any case.
*/}}
{{- define "_certs.injectors" -}}
sourcePattern: '^[^/\s]+/[^/\s]+$'
sources:
  - cert-manager.io/inject-ca-from
  - cert-manager.io/inject-ca-from-secret
switches:
  - cert-manager.io/inject-apiserver-ca
  - service.beta.openshift.io/inject-cabundle
  - service.alpha.openshift.io/inject-cabundle
{{- end }}
