{{/* Fails on values that are each well formed, but cannot work together. */}}
{{- define "_certs.checkConflicts" -}}
{{- with include "_certs.conflict" . | trim -}}
  {{- fail (print "webhook-certs: " (regexReplaceAll "\\s+" . " ")) -}}
{{- end -}}
{{- end }}

{{/* Prints the first conflict, if there is one. */}}
{{- define "_certs.conflict" -}}
{{- $values := .values -}}
{{- $modes := .modes -}}
{{- $issuer := $values.issuer -}}
{{- $remote := $values.remote -}}
{{- $restart := $values.reload.restart -}}
{{- $registers := $values.webhookConfiguration.registerAfterReady -}}
{{- $isStatic := eq $issuer.type "static" -}}
{{- $isTheirCertificate := has $issuer.type (list "provided" "static") -}}
{{- /* A name that tpl turns into nothing asks for the default one. */ -}}
{{- $namesService := or $values.service.name (.written.service).name -}}
{{- $namesSecret := or $values.secret.name (.written.secret).name -}}
{{- $needsJobs := or (eq (toString $values.watch.enabled) "true") $registers $modes.hasRemote $values.reload.nudge
  $restart.deployments $restart.statefulSets $restart.daemonSets -}}
{{- $hookOptions := compact (list
  (and $registers "webhookConfiguration.registerAfterReady")
  (and $values.secret.deleteOnUninstall "secret.deleteOnUninstall")
  (and $values.hooks.waitForWebhook "hooks.waitForWebhook")
  (and (eq (toString $values.hooks.skipWhenUnchanged) "true") "hooks.skipWhenUnchanged")) -}}
{{- $secrets := concat .names.secrets (list .names.caSecret $issuer.secretName) | compact -}}
{{- $clashingKeys := list -}}
{{- range $certificate := .certificates -}}
  {{- $keys := list -}}
  {{- range $usual, $flag := dict "tls.crt" "certificate" "tls.key" "private-key" "ca.crt" "ca" -}}
    {{- $extra := get $certificate.flags (print "extra-" $flag "-key") | default list -}}
    {{- $keys = concat $keys (append $extra $usual | uniq) -}}
  {{- end -}}
  {{- if ne (len $keys) (len (uniq $keys)) }}{{ $clashingKeys = $keys }}{{ end -}}
{{- end -}}
{{- $injector := include "_certs.injectorAnnotation" . -}}

{{- if $modes.lacksTargets }}
  nothing would get the caBundle. Name your configurations in targets.validatingWebhooks or its siblings, or describe
  them in webhooks.
{{- else if not (or $namesService $values.service.selector $modes.rendersDeployment .urls (not .names.service)) }}
  service.name is empty. Name the webhook's Service, or give service.selector to have one rendered. For a client's
  certificate, give certificate.usages or certificate.subject instead.
{{- else if and $modes.runsExample $values.webhook.image }}
  example.enabled and webhook.image both say what to run. Keep one.
{{- else if and $values.service.selector $modes.rendersDeployment }}
  service.selector is for pods that this chart does not render. Remove it.

{{- else if and (eq $issuer.type "ca") (not $issuer.secretName) }}
  issuer.type is ca. Name the Secret with your CA in issuer.secretName.
{{- else if and (ne $issuer.type "ca") $issuer.secretName }}
  issuer.secretName is set. Set issuer.type to ca, or remove it.
{{- else if and $isStatic (not $issuer.caBundle) }}
  issuer.type is static. Give the CA certificates with --set-file issuer.caBundle=ca.crt.
{{- else if and (not $isStatic) $issuer.caBundle }}
  issuer.caBundle is set. Set issuer.type to static, or remove it.
{{- else if and $isTheirCertificate (not $namesSecret) }}
  secret.name is empty. Name the Secret that holds your certificate.
{{- else if and $isStatic $needsJobs }}
  issuer.type static runs no Jobs, which watch, remote, reload and webhookConfiguration.registerAfterReady need. Use
  issuer.type provided.
{{- else if has .names.bundleSecret $secrets }}
  admissionPolicies.fill keeps its bundle in Secret {{ .names.bundleSecret }}. Choose another name in secret.caName or
  issuer.secretName.
{{- else if ne (len $secrets) (len (uniq $secrets)) }}
  secret.name{{ if $values.additionalCertificates }} (also in additionalCertificates){{ end }}, secret.caName and
  issuer.secretName must all differ, but are {{ join ", " $secrets }}.
{{- else if and $modes.hasJobs $clashingKeys }}
  one key of the Secret would hold two things, among {{ join ", " $clashingKeys }}. Rename it in secret.extraKeys.
{{- else if and $isTheirCertificate $values.additionalCertificates }}
  additionalCertificates need a CA to sign with, and issuer.type {{ $issuer.type }} has none. Use own or ca.
{{- else if ne (len .names.services) (len (uniq .names.services)) }}
  two certificates are for one Service, among {{ join ", " .names.services }}. Leave it out of one, which may keep its
  names in certificate.dnsNames.

{{- else if and $values.rotation.ca (ne $issuer.type "own") }}
  rotation.ca cannot replace a CA of yours. Put the new CA into your Secret instead.
{{- else if and $values.rotation.certificate $isTheirCertificate }}
  rotation.certificate cannot replace a certificate of yours. Update your Secret instead.
{{- else if and $values.rotation.leaked (not $values.rotation.ca) }}
  rotation.leaked does nothing by itself. Give rotation.ca a new value too.

{{- else if not (or $values.rbac.create $values.serviceAccount.name $isStatic) }}
  rbac.create is false. Name a ServiceAccount that holds the rights in serviceAccount.name.
{{- else if and $registers $values.webhookConfiguration.name }}
  webhookConfiguration.registerAfterReady names the configurations itself. Remove webhookConfiguration.name.
{{- else if $injector }}
  the annotation {{ $injector }} lets another tool inject the caBundle of webhooks, which
  {{ $isStatic | ternary "issuer.type static renders" "the Jobs write" }}.
  Remove it from webhookConfiguration.annotations or commonAnnotations.
{{- else if and (not $modes.hasHooks) (not $registers) (include "_certs.isStillOwned" .) }}
  the configurations would be deleted with the owner that they got from webhookConfiguration.registerAfterReady, which
  only a hook can take off. Switch that off in an upgrade of its own first.

{{- else if and (or $modes.namesRemoteTargets $remote.url)
  (not (or $modes.hasRemote $remote.formerKubeconfigSecrets)) }}
  remote names no cluster. Set remote.kubeconfigSecrets or remote.selector.
{{- else if and $modes.hasRemote (not $remote.url) }}
  other clusters cannot call a Service of this one. Set remote.url.
{{- else if and $remote.namespaceSelector (not $remote.selector) }}
  remote.namespaceSelector needs remote.selector, to say which Secrets are kubeconfigs.
{{- else if and $remote.selector $values.rbac.create (not $values.rbac.allowListingSecrets) }}
  remote.selector lets the Jobs read every Secret that it searches. Agree to that with rbac.allowListingSecrets, or use
  remote.kubeconfigSecrets.

{{- else if and $values.watch.podMonitor.enabled (not $modes.watches) }}
  the metrics come from watch. Set watch.enabled to auto or true.
{{- else if and $values.watch.alerts.enabled (not (or $modes.isAskedToWatch $modes.hasCronJob)) }}
  watch.alerts has no renewal to alert on.
  {{ $isStatic | ternary "issuer.type static runs none. Remove it." "Set cronJob.enabled or watch.enabled." }}

{{- else if and $hookOptions $modes.hasJobs (not $modes.hasHooks) }}
  {{ first $hookOptions }} needs a hook, and hooks.enabled is false. Change one of the two.
{{- end -}}
{{- end }}

{{/* Fails on more names than a certificate holds. It counts as namesFit in src/settings/names.ts does. */}}
{{- define "_certs.checkNamesFit" -}}
{{- range $index, $certificate := .certificates -}}
  {{- $names := $certificate.otherNames -}}
  {{- range $certificate.services -}}
    {{- $host := printf "%s.%s.svc" . $.namespace -}}
    {{- $names = concat $names (list . (trimSuffix ".svc" $host) $host (print $host "." $.values.clusterDomain)) -}}
  {{- end -}}
  {{- if eq $index 0 }}{{ range $.urls }}{{ $names = append $names (urlParse .).hostname }}{{ end }}{{ end -}}
  {{- $unique := dict -}}
  {{- range $names }}{{ $_ := set $unique (lower . | trimSuffix ".") true }}{{ end -}}
  {{- $bytes := add (keys $unique | join "" | len) (mul 3 (len $unique)) -}}
  {{- if gt $bytes 50000 -}}
    {{- fail (print "webhook-certs: the certificate's " (len $unique) " names take " $bytes " bytes, and at most 50000 "
      "fit. Shorten certificate.dnsNames, or use a wildcard.") -}}
  {{- end -}}
{{- end -}}
{{- end }}
