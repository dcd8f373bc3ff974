{{/*
Adds to the context:

  namespace   of the Service, the Secrets and the Jobs
  stem        the start of every name, unless fullnameOverride replaces it
  id          tells apart releases whose names agree: in other namespaces, or once they are joined to an alias
  tag         follows the stem in the names that have no id; only an include has one
  app         the label app.kubernetes.io/name
  server      the id, tag and app of the webhook's own objects: its Service, Deployment and configurations
*/}}
{{- define "_certs.identify" -}}
{{- $release := .release.Name -}}
{{- $chart := .chart.Name -}}
{{- $namespace := .release.Namespace -}}
{{- with .values.namespaceOverride -}}
  {{- $namespace = include "_certs.checked" (dict "where" "namespaceOverride" "value" . "format" "label") -}}
{{- end -}}
{{- $_ := set . "namespace" $namespace -}}
{{- $_ = set . "stem" (eq $release $chart | ternary $release (print $release "-" $chart)) -}}
{{- $_ = set . "id" (printf "%s/%s/%s" .release.Namespace $release $chart | sha256sum | trunc 8) -}}
{{- $_ = set . "app" (include "_certs.fit" (dict "text" $chart)) -}}
{{- $_ = set . "tag" "" -}}
{{- $_ = set . "server" (pick . "id" "tag" "app") -}}
{{- end }}

{{/* The names that several objects refer to, as YAML. */}}
{{- define "_certs.names" -}}
{{- $secret := include "_certs.secretName" . -}}
{{- $caSecret := dict "where" "secret.caName" "value" (.values.secret.caName | default (print $secret "-ca")) -}}
service: {{ include "_certs.needsNoService" . | empty | ternary (include "_certs.serviceName" .) "" | quote }}
secret: {{ quote $secret }}
caSecret: {{ include "_certs.checked" $caSecret | quote }}
bundleSecret: {{ include "_certs.bundleSecretName" . | quote }}
configuration: {{ include "_certs.configurationName" . | quote }}
owner: {{ print (include "_certs.configurationName" .) "-owner" | quote }}
server: {{ include "_certs.serverName" . | quote }}
releaseJob: {{ include "_certs.name" (dict "context" . "suffix" "-release") | quote }}
cronJob: {{ include "_certs.name" (dict "context" . "suffix" "-renew" "limit" 52) | quote }}
watch: {{ include "_certs.name" (dict "context" . "suffix" "-watch") | quote }}
registrations: {{ include "_certs.name" (dict "context" . "suffix" "-webhooks") | quote }}
{{- end }}

{{/* Prints "true" if the values name no Service, and say whom else the certificate is for. Nothing may call it. */}}
{{- define "_certs.needsNoService" -}}
{{- $certificate := .values.certificate -}}
{{- $hasService := or .values.service.name (.written.service).name .values.service.selector .modes.rendersDeployment -}}
{{- $isDescribed := or $certificate.dnsNames $certificate.ipAddresses $certificate.usages
  (include "_certs.subject" $certificate.subject | fromJsonArray) -}}
{{- if and $isDescribed (not (or $hasService .modes.hasTargets .values.targets.urls)) }}true{{ end -}}
{{- end }}

{{/* (text, suffix, limit): a name that a Service could have. A changed one gets a hash, to stay unique. */}}
{{- define "_certs.fit" -}}
{{- $suffix := .suffix | default "" -}}
{{- $room := sub (.limit | default 63) (len $suffix) | int -}}
{{- $name := regexReplaceAll "[^a-z0-9-]" (lower .text) "-" | trimAll "-" -}}
{{- if not (regexMatch "^[a-z]" $name) }}{{ $name = print "w" $name }}{{ end -}}
{{- if or (ne $name .text) (gt (len $name) $room) -}}
  {{- $name = printf "%s-%s" (trunc (sub $room 9 | int) $name | trimAll "-") (sha256sum .text | trunc 8) -}}
{{- end -}}
{{- print $name $suffix -}}
{{- end }}

{{/* (context, suffix, limit) */}}
{{- define "_certs.untaggedName" -}}
{{- $text := .context.values.fullnameOverride | default .context.stem -}}
{{- include "_certs.fit" (dict "text" $text "suffix" .suffix "limit" .limit) -}}
{{- end }}

{{/* (context, suffix, limit) */}}
{{- define "_certs.name" -}}
{{- $suffix := print .context.tag (.suffix | default "") -}}
{{- include "_certs.untaggedName" (dict "context" .context "suffix" $suffix "limit" .limit) -}}
{{- end }}

{{/* (context, suffix): for cluster-wide objects, and for hooks, which Helm replaces without asking whose they are. */}}
{{- define "_certs.uniqueName" -}}
{{- $suffix := print (.suffix | default "") "-" .context.id -}}
{{- include "_certs.untaggedName" (dict "context" .context "suffix" $suffix) -}}
{{- end }}

{{- define "_certs.serverName" -}}
{{- include "_certs.untaggedName" (dict "context" . "suffix" .server.tag) -}}
{{- end }}

{{- define "_certs.serviceName" -}}
{{- $name := .values.service.name | default (include "_certs.serverName" .) -}}
{{- include "_certs.checked" (dict "where" "service.name" "value" $name "format" "label") -}}
{{- end }}

{{- define "_certs.secretName" -}}
{{- $own := include "_certs.untaggedName" (dict "context" . "suffix" "-tls") -}}
{{- $name := .values.secret.name | default $own -}}
{{- include "_certs.checked" (dict "where" "secret.name" "value" $name) -}}
{{- end }}

{{- define "_certs.volumeName" -}}
{{- include "_certs.fit" (dict "text" .chart.Name "suffix" (print .tag "-tls")) -}}
{{- end }}

{{/* It ignores fullnameOverride: the Job could not delete what it had registered under another name. */}}
{{- define "_certs.configurationName" -}}
{{- $own := include "_certs.fit" (dict "text" .stem "suffix" (print "-" .server.id)) -}}
{{- $name := .values.webhookConfiguration.name | default $own -}}
{{- include "_certs.checked" (dict "where" "webhookConfiguration.name" "value" $name) -}}
{{- end }}

{{/* (context, suffix): the user's ServiceAccount, or ours: the release's, or with a suffix a hook's. */}}
{{- define "_certs.accountName" -}}
{{- $theirs := .context.values.serviceAccount.name -}}
{{- if $theirs -}}
  {{- include "_certs.checked" (dict "where" "serviceAccount.name" "value" $theirs) -}}
{{- else if .suffix -}}
  {{- include "_certs.uniqueName" . -}}
{{- else -}}
  {{- include "_certs.name" . -}}
{{- end -}}
{{- end }}
