{{/* It sees only ConfigMaps that opt in by a label. */}}
{{- define "_certs.exampleWebhooks" -}}
- name: example.webhook-certs.example.com
  path: /validate
  objectSelector:
    matchLabels:
      webhook-certs/example: "true"
  rules:
    - apiGroups: [""]
      apiVersions: [v1]
      operations: [CREATE, UPDATE]
      resources: [configmaps]
{{- end }}

{{/* (context, item, remoteUrl): one item of `webhooks` as Kubernetes wants it, as JSON. */}}
{{- define "_certs.webhook" -}}
{{- $item := .item -}}
{{- $name := include "_certs.checked" (dict "where" "webhooks[].name" "value" $item.name "format" "webhookName") -}}
{{- if and $item.url $item.path -}}
  {{- fail (printf "webhook-certs: webhook %s has both url and path. Put the path into the url." $name) -}}
{{- end -}}
{{- if and $item.reinvocationPolicy (ne ($item.type | default "") "mutating") -}}
  {{- fail (print "webhook-certs: webhook " $name " has a reinvocationPolicy. "
    "Remove it, or set its type to mutating.") -}}
{{- end -}}
{{- with $item.path -}}
  {{- $_ := include "_certs.checked" (dict "where" "webhooks[].path" "value" . "format" "path") -}}
{{- end -}}
{{- $defaults := dict "failurePolicy" "Fail" "sideEffects" "None" "admissionReviewVersions" (list "v1") -}}
{{- $hook := merge (omit $item "type" "path" "url" | deepCopy) $defaults -}}
{{- /* Left to the API server, this default would make Helm 4 conflict with a kubectl apply of its own manifest. */ -}}
{{- range $hook.rules }}{{ $_ := merge . (dict "scope" "*") }}{{ end -}}

{{- $clientConfig := include "_certs.clientConfig" (dict "context" .context "path" $item.path) | fromYaml -}}
{{- with or $item.url (and .remoteUrl (print (trimSuffix "/" .remoteUrl) ($item.path | default ""))) -}}
  {{- $clientConfig = set (omit $clientConfig "service") "url" . -}}
{{- end -}}

{{- $exempt := dict "context" .context "path" "webhookConfiguration.exemptNamespaces" -}}
{{- with include "_certs.list" $exempt | fromJsonArray -}}
  {{- $selector := $hook.namespaceSelector | default dict -}}
  {{- $exemption := dict "key" "kubernetes.io/metadata.name" "operator" "NotIn" "values" . -}}
  {{- $_ := set $selector "matchExpressions" (append ($selector.matchExpressions | default list) $exemption) -}}
  {{- $_ = set $hook "namespaceSelector" $selector -}}
{{- end -}}
{{- set $hook "clientConfig" $clientConfig | toJson -}}
{{- end }}

{{/* (context, remoteUrl): the configurations that hold `webhooks`, as JSON. With no URL, those for this cluster. */}}
{{- define "_certs.configurations" -}}
{{- $context := .context -}}
{{- $items := $context.values.webhooks -}}
{{- if and (not $items) $context.modes.runsExample -}}
  {{- $items = include "_certs.exampleWebhooks" $context | fromYamlArray -}}
{{- end -}}
{{- $configurations := list -}}
{{- range $type := list "validating" "mutating" -}}
  {{- $hooks := list -}}
  {{- $names := list -}}
  {{- range $items -}}
    {{- if eq (.type | default "validating") $type -}}
      {{- $hook := include "_certs.webhook" (dict "context" $context "item" . "remoteUrl" $.remoteUrl) | fromJson -}}
      {{- if has $hook.name $names -}}
        {{- fail (printf "webhook-certs: two %s webhooks are named %s. Rename one." $type $hook.name) -}}
      {{- end -}}
      {{- $hooks = append $hooks $hook -}}
      {{- $names = append $names $hook.name -}}
    {{- end -}}
  {{- end -}}
  {{- if $hooks -}}
    {{- $name := $context.names.configuration -}}
    {{- $metadata := dict "context" $context "name" $name "component" "webhook" "namespace" "" -}}
    {{- $_ := set $metadata "labels" $context.values.webhookConfiguration.labels -}}
    {{- $_ = set $metadata "annotations" $context.values.webhookConfiguration.annotations -}}
    {{- $configurations = append $configurations (dict
      "apiVersion" "admissionregistration.k8s.io/v1"
      "kind" (print (title $type) "WebhookConfiguration")
      "metadata" (include "_certs.metadata" $metadata | fromYaml)
      "webhooks" $hooks) -}}
  {{- end -}}
{{- end -}}
{{- toJson $configurations -}}
{{- end }}

{{/* The first annotation of our own configurations by which another tool would inject their caBundle, if any. */}}
{{- define "_certs.injectorAnnotation" -}}
{{- $injectors := include "_certs.injectors" . | fromYaml -}}
{{- $found := list -}}
{{- range .configurations -}}
  {{- range $key, $value := .metadata.annotations -}}
    {{- $namesSource := and (has $key $injectors.sources) (regexMatch $injectors.sourcePattern (toString $value)) -}}
    {{- $isOn := and (has $key $injectors.switches) (eq (toString $value | lower) "true") -}}
    {{- if or $namesSource $isOn -}}
      {{- $found = append $found $key -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
{{- with $found }}{{ first . }}{{ end -}}
{{- end }}
