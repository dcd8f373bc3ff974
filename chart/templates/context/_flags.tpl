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

{{/* The flags that describe the release, as JSON. All runs get the same, so none can undo another. */}}
{{- define "_certs.flags" -}}
{{- $values := .values -}}
{{- $flags := dict
  "namespace" .namespace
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
  "remote-kubeconfig-secret" (dict "path" "remote.kubeconfigSecrets" "format" "secretPath")
  "remote-validating-webhook" (dict "path" "remote.targets.validatingWebhooks")
  "remote-mutating-webhook" (dict "path" "remote.targets.mutatingWebhooks")
  "remote-crd" (dict "path" "remote.targets.crds")
-}}
  {{- $_ := set $flags $flag (include "_certs.list" (set $source "context" $) | fromJsonArray) -}}
{{- end -}}
{{- $additional := list -}}
{{- range rest .certificates }}{{ $additional = append $additional (toJson .flags) }}{{ end -}}
{{- $_ := set $flags "additional-certificate" $additional -}}
{{- merge $flags (first .certificates).flags | toJson -}}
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
