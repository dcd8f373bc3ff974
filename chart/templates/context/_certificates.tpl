{{/*
The release's certificates as JSON, the first one's first. Each has `secret`, `services`, `otherNames`, `restarts` (by
resource), `window` (in seconds) and the `flags` that it has for itself.
*/}}
{{- define "_certs.certificates" -}}
{{- $first := dict "context" . "at" "" "values" .values "secret" .names.secret "service" .names.service -}}
{{- if and .modes.rendersDeployment .values.rbac.create -}}
  {{- /* Without our RBAC, nothing would give the right on our own Deployment. */ -}}
  {{- $_ := set $first "deployment" .names.server -}}
{{- end -}}
{{- $certificates := list (include "_certs.certificate" $first | fromJson) -}}

{{- $defaults := pick .defaults "secret" "service" "certificate" "reload" | deepCopy -}}
{{- range $key, $value := pick .values.certificate "algorithm" "keyEncoding" "validity" "renewBefore" -}}
  {{- $_ := set $defaults.certificate $key $value -}}
{{- end -}}
{{- range $index, $item := deepCopy .values.additionalCertificates -}}
  {{- include "_certs.fillDefaults" (dict "values" $item "defaults" $defaults) -}}
  {{- /* The helpers take a path into a context's values, and name that path in their errors. */ -}}
  {{- $place := printf "additionalCertificates[%d]" $index -}}
  {{- $own := dict "context" (dict "values" (dict $place $item)) "at" (print $place ".") "values" $item "service" "" -}}
  {{- $_ := include "_certs.checked" (dict "where" (print $place ".secret.name") "value" $item.secret.name)
    | set $own "secret" -}}
  {{- with $item.service.name -}}
    {{- $_ = include "_certs.checked" (dict "where" (print $place ".service.name") "value" . "format" "label")
      | set $own "service" -}}
  {{- end -}}
  {{- $certificates = append $certificates (include "_certs.certificate" $own | fromJson) -}}
{{- end -}}
{{- toJson $certificates -}}
{{- end }}

{{/*
(context, at, values, secret, service, deployment): one of those. Its `values` stand `at` that path of the context's.
*/}}
{{- define "_certs.certificate" -}}
{{- $certificate := .values.certificate -}}
{{- $flags := dict
  "secret" .secret
  "secret-label" (include "_certs.pairs" (set . "key" "labels") | fromJsonArray)
  "secret-annotation" (include "_certs.pairs" (set . "key" "annotations") | fromJsonArray)
  "key-algorithm" $certificate.algorithm
  "key-encoding" (ne $certificate.keyEncoding "pkcs8" | ternary $certificate.keyEncoding "")
  "subject" (include "_certs.subject" $certificate.subject | fromJsonArray)
  "usage" (uniq $certificate.usages)
  "cert-validity" (include "_certs.duration"
    (dict "context" .context "path" (print .at "certificate.validity") "least" 3))
  "cert-renew-before" (include "_certs.duration"
    (dict "context" .context "path" (print .at "certificate.renewBefore") "least" 1))
-}}
{{- range $flag, $source := dict
  "additional-service" (list "service.additionalNames" "label")
  "dns-name" (list "certificate.dnsNames" "dnsName")
  "ip-address" (list "certificate.ipAddresses" "ip")
  "extra-certificate-key" (list "secret.extraKeys.certificate" "key")
  "extra-private-key-key" (list "secret.extraKeys.privateKey" "key")
  "extra-ca-key" (list "secret.extraKeys.ca" "key")
-}}
  {{- $list := dict "context" $.context "path" (print $.at (first $source)) "format" (last $source) -}}
  {{- $_ := set $flags $flag (include "_certs.list" $list | fromJsonArray) -}}
{{- end -}}
{{- $services := prepend (get $flags "additional-service") .service | compact | uniq -}}
{{- $_ := set $flags "service" (first $services | default "") -}}
{{- $_ = set $flags "additional-service" (rest $services | default list) -}}

{{- $restarts := include "_certs.restarts" . | fromJson -}}
{{- $workloads := list -}}
{{- range $resource, $names := $restarts -}}
  {{- range $names }}{{ $workloads = append $workloads (printf "%s/%s" (trimSuffix "s" $resource) .) }}{{ end -}}
{{- end -}}
{{- $_ = set $flags "restart" $workloads -}}
{{- range $flag, $value := $flags }}{{ if not $value }}{{ $_ = unset $flags $flag }}{{ end }}{{ end -}}

{{- dict "secret" .secret "services" $services "restarts" $restarts "flags" $flags
  "otherNames" (concat $certificate.dnsNames $certificate.ipAddresses | default list)
  "window" (include "_certs.window" (dict "context" .context "of" (print .at "certificate"))) | toJson -}}
{{- end }}

{{/* (context, at, values, deployment): the workloads to restart by resource, as JSON. */}}
{{- define "_certs.restarts" -}}
{{- $restarts := dict -}}
{{- range list "deployments" "statefulSets" "daemonSets" -}}
  {{- $names := include "_certs.list" (dict "context" $.context "path" (print $.at "reload.restart." .)) -}}
  {{- $_ := set $restarts (lower .) (fromJsonArray $names) -}}
{{- end -}}
{{- if and .deployment (not (kindIs "slice" .values.reload.restart.deployments)) -}}
  {{- $_ := set $restarts "deployments" (list .deployment) -}}
{{- end -}}
{{- toJson $restarts -}}
{{- end }}

{{/* Takes a certificate's subject, and gives it as a JSON list of KEY=VALUE. */}}
{{- define "_certs.subject" -}}
{{- $parts := list -}}
{{- range $key, $texts := dict
  "CN" (list .commonName)
  "serialNumber" (list .serialNumber)
  "O" .organizations
  "OU" .organizationalUnits
  "C" .countries
  "ST" .provinces
  "L" .localities
  "STREET" .streetAddresses
  "postalCode" .postalCodes
-}}
  {{- range compact $texts }}{{ $parts = append $parts (print $key "=" .) }}{{ end -}}
{{- end -}}
{{- toJson $parts -}}
{{- end }}

{{/* (at, values, key): secret.labels or secret.annotations, as a JSON list of KEY=VALUE. */}}
{{- define "_certs.pairs" -}}
{{- $where := print .at "secret." .key -}}
{{- $pairs := list -}}
{{- range $name, $value := get .values.secret .key -}}
  {{- $_ := include "_certs.checked" (dict "where" $where "value" $name "format" "labelKey") -}}
  {{- if eq $.key "labels" -}}
    {{- $_ = include "_certs.checked" (dict "where" $where "value" $value "format" "labelValue") -}}
  {{- end -}}
  {{- $pairs = append $pairs (print $name "=" $value) -}}
{{- end -}}
{{- toJson $pairs -}}
{{- end }}

{{/* Adds to the context what all certificates have together: names.secrets, names.services and restarts. */}}
{{- define "_certs.joinCertificates" -}}
{{- $names := .names -}}
{{- $restarts := dict -}}
{{- range .certificates -}}
  {{- $_ := set $names "secrets" (append ($names.secrets | default list) .secret) -}}
  {{- $_ = set $names "services" (concat ($names.services | default list) .services | default list) -}}
  {{- range $resource, $workloads := .restarts -}}
    {{- $earlier := get $restarts $resource | default list -}}
    {{- $_ = set $restarts $resource (concat $earlier $workloads | default list | uniq) -}}
  {{- end -}}
{{- end -}}
{{- $_ := set . "restarts" $restarts -}}
{{- end }}
