{{/* The names of our targets in this cluster by kind, as JSON. Those that the Job registers are not among them. */}}
{{- define "_certs.targets" -}}
{{- $targets := dict -}}
{{- range list "validatingWebhooks" "mutatingWebhooks" "crds" "apiServices" -}}
  {{- $names := include "_certs.list" (dict "context" $ "path" (print "targets." .)) | fromJsonArray -}}
  {{- $_ := set $targets . $names -}}
{{- end -}}
{{- if not .values.webhookConfiguration.registerAfterReady -}}
  {{- range .configurations -}}
    {{- $key := hasPrefix "Validating" .kind | ternary "validatingWebhooks" "mutatingWebhooks" -}}
    {{- $_ := set $targets $key (append (get $targets $key) .metadata.name | uniq) -}}
  {{- end -}}
{{- end -}}
{{- toJson $targets -}}
{{- end }}

{{/* The workloads to restart by resource, as JSON. Without our RBAC, nothing would give the right on our own. */}}
{{- define "_certs.restarts" -}}
{{- $restarts := dict -}}
{{- range list "deployments" "statefulSets" "daemonSets" -}}
  {{- $names := include "_certs.list" (dict "context" $ "path" (print "reload.restart." .)) | fromJsonArray -}}
  {{- $_ := set $restarts (lower .) $names -}}
{{- end -}}
{{- $isUnset := not (kindIs "slice" .values.reload.restart.deployments) -}}
{{- if and $isUnset .modes.rendersDeployment .values.rbac.create -}}
  {{- $_ := set $restarts "deployments" (list .names.server) -}}
{{- end -}}
{{- toJson $restarts -}}
{{- end }}

{{/* Every URL by which the webhook is called, as JSON. */}}
{{- define "_certs.urls" -}}
{{- $urls := include "_certs.list" (dict "context" . "path" "targets.urls" "format" "url") | fromJsonArray -}}
{{- range .values.webhooks -}}
  {{- if hasKey . "url" -}}
    {{- $url := include "_certs.checked" (dict "where" "webhooks[].url" "value" .url "format" "url") -}}
    {{- $urls = append $urls $url -}}
  {{- end -}}
{{- end -}}
{{- with .values.remote.url -}}
  {{- $urls = append $urls (include "_certs.checked" (dict "where" "remote.url" "value" . "format" "url")) -}}
{{- end -}}
{{- $urls | uniq | toJson -}}
{{- end }}

{{/* The subject of the serving certificate, as a JSON list of KEY=VALUE. */}}
{{- define "_certs.subject" -}}
{{- $subject := .values.certificate.subject -}}
{{- $parts := list -}}
{{- range $key, $texts := dict
  "CN" (list $subject.commonName)
  "serialNumber" (list $subject.serialNumber)
  "O" $subject.organizations
  "OU" $subject.organizationalUnits
  "C" $subject.countries
  "ST" $subject.provinces
  "L" $subject.localities
  "STREET" $subject.streetAddresses
  "postalCode" $subject.postalCodes
-}}
  {{- range compact $texts }}{{ $parts = append $parts (print $key "=" .) }}{{ end -}}
{{- end -}}
{{- toJson $parts -}}
{{- end }}

{{/* (context, key): secret.labels or secret.annotations, as a JSON list of KEY=VALUE. */}}
{{- define "_certs.pairs" -}}
{{- $where := print "secret." .key -}}
{{- $pairs := list -}}
{{- range $name, $value := get .context.values.secret .key -}}
  {{- $_ := include "_certs.checked" (dict "where" $where "value" $name "format" "labelKey") -}}
  {{- if eq $.key "labels" -}}
    {{- $_ = include "_certs.checked" (dict "where" $where "value" $value "format" "labelValue") -}}
  {{- end -}}
  {{- $pairs = append $pairs (print $name "=" $value) -}}
{{- end -}}
{{- toJson $pairs -}}
{{- end }}

{{/* The flags that describe the release, as JSON. All runs get the same, so none can undo another. */}}
{{- define "_certs.flags" -}}
{{- $values := .values -}}
{{- $flags := dict
  "namespace" .namespace
  "service" .names.service
  "additional-service" .names.additionalServices
  "secret" .names.secret
  "secret-label" (include "_certs.pairs" (dict "context" . "key" "labels") | fromJsonArray)
  "secret-annotation" (include "_certs.pairs" (dict "context" . "key" "annotations") | fromJsonArray)
  "replaced-certificate" (include "_certs.namedCertificates" . | fromJsonArray)
  "peer-trust" $values.secret.peerTrust
  "ca-secret" (and $values.secret.caName .names.caSecret)
  "bundle-secret" .names.bundleSecret
  "summary-account" (include "_certs.accountName" (dict "context" .))
  "cluster-domain" (include "_certs.checked"
    (dict "where" "clusterDomain" "value" $values.clusterDomain "format" "domain"))
  "validating-webhook" .targets.validatingWebhooks
  "mutating-webhook" .targets.mutatingWebhooks
  "crd" .targets.crds
  "api-service" .targets.apiServices
  "url" .urls
  "key-algorithm" $values.certificate.algorithm
  "subject" (include "_certs.subject" . | fromJsonArray)
  "usage" (uniq $values.certificate.usages)
  "cert-validity" (include "_certs.duration" (dict "context" . "path" "certificate.validity" "least" 3))
  "cert-renew-before" (include "_certs.duration"
    (dict "context" . "path" "certificate.renewBefore" "least" 1))
  "ca-validity" (include "_certs.duration" (dict "context" . "path" "ca.validity" "least" 3))
  "ca-renew-before" (include "_certs.duration" (dict "context" . "path" "ca.renewBefore" "least" 1))
  "overlap" (include "_certs.duration" (dict "context" . "path" "ca.overlap"))
  "settle" (include "_certs.duration" (dict "context" . "path" "ca.settle" "mostDays" 1))
  "timeout" (printf "%ds" (int $values.jobs.timeoutSeconds))
  "provided" (eq $values.issuer.type "provided")
  "leaked" $values.rotation.leaked
  "nudge" $values.reload.nudge
  "no-probe-pods" (not $values.reload.probe)
  "remote-selector" $values.remote.selector
  "remote-namespace-selector" $values.remote.namespaceSelector
  "register-from" (and $values.webhookConfiguration.registerAfterReady .names.registrations)
-}}
{{- if ne $values.certificate.keyEncoding "pkcs8" -}}
  {{- $_ := set $flags "key-encoding" $values.certificate.keyEncoding -}}
{{- end -}}
{{- with $values.issuer.secretName -}}
  {{- $name := include "_certs.checked" (dict "where" "issuer.secretName" "value" .) -}}
  {{- $_ := set $flags "issuer-secret" $name -}}
{{- end -}}
{{- if $values.reload.grace -}}
  {{- $_ := set $flags "reload-grace" (include "_certs.duration" (dict "context" . "path" "reload.grace")) -}}
{{- end -}}
{{- if not .modes.watches -}}
  {{- $_ := set $flags "renewal" ($values.cronJob.enabled | ternary $values.cronJob.schedule "never") -}}
{{- end -}}
{{- $tokens := dict "cert-rotation-token" $values.rotation.certificate "ca-rotation-token" $values.rotation.ca -}}
{{- range $flag, $token := $tokens -}}
  {{- /* As JSON, a number reads the same from a values file as from --set. */ -}}
  {{- with $token }}{{ $_ := set $flags $flag (kindIs "string" . | ternary . (toJson .)) }}{{ end -}}
{{- end -}}
{{- range $flag, $source := dict
  "dns-name" (dict "path" "certificate.dnsNames" "format" "dnsName")
  "ip-address" (dict "path" "certificate.ipAddresses" "format" "ip")
  "extra-certificate-key" (dict "path" "secret.extraKeys.certificate" "format" "key")
  "extra-private-key-key" (dict "path" "secret.extraKeys.privateKey" "format" "key")
  "extra-ca-key" (dict "path" "secret.extraKeys.ca" "format" "key")
  "remote-kubeconfig-secret" (dict "path" "remote.kubeconfigSecrets" "format" "secretPath")
  "remote-validating-webhook" (dict "path" "remote.targets.validatingWebhooks")
  "remote-mutating-webhook" (dict "path" "remote.targets.mutatingWebhooks")
  "remote-crd" (dict "path" "remote.targets.crds")
-}}
  {{- $_ := set $flags $flag (include "_certs.list" (set $source "context" $) | fromJsonArray) -}}
{{- end -}}
{{- $restart := list -}}
{{- range $resource, $names := .restarts -}}
  {{- range $names }}{{ $restart = append $restart (printf "%s/%s" (trimSuffix "s" $resource) .) }}{{ end -}}
{{- end -}}
{{- set $flags "restart" $restart | toJson -}}
{{- end }}

{{/* (context, command, flags): a command line as YAML. `flags` go over the release's; an empty one is left out. */}}
{{- define "_certs.args" -}}
{{- $flags := deepCopy .context.flags -}}
{{- range $flag, $value := .flags }}{{ $_ := set $flags $flag $value }}{{ end -}}
{{- $args := list .command -}}
{{- range $flag, $value := $flags -}}
  {{- range kindIs "slice" $value | ternary $value (list $value) | compact -}}
    {{- $arg := kindIs "bool" . | ternary (print "--" $flag) (print "--" $flag "=" .) -}}
    {{- /* The kubelet would expand $(NAME) in a user's text. */ -}}
    {{- $args = append $args (replace "$" "$$" $arg) -}}
  {{- end -}}
{{- end -}}
{{- include "_certs.yaml" $args -}}
{{- end }}
