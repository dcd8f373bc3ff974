{{/* The rules as YAML: `when` a write is of some kind, it must meet `require`, or gets the `message`. */}}
{{- define "_certs.guardRules" -}}
{{- $keeps := "_certs.cel.keeps" -}}
{{- $changesOnly := "_certs.cel.changesOnly" -}}
{{- $same := "_certs.cel.same" -}}
{{- $keepsMetadata := "_certs.cel.keepsMetadata" -}}
- message: makes no such write
  when: "!variables.updatesTarget && !variables.updatesWorkload"
  require: |-
    variables.write in ["CREATE secrets", "UPDATE secrets", "DELETE secrets", "CREATE events", "UPDATE pods",
      "UPDATE serviceaccounts"]

- message: may not change the metadata of a target
  when: variables.updatesTarget
  # A configuration that we once registered loses the owner that we gave it.
  require: |-
    {{- include $keepsMetadata (dict "except" (list "ownerReferences")) | nindent 4 }}
    && [variables.before.metadata.?ownerReferences.orValue([])].all(owners,
      variables.now.metadata.?ownerReferences.orValue([]) == owners ||
      variables.before.metadata.?annotations[?"webhook-certs/registered-for"].hasValue() &&
      variables.now.metadata.?ownerReferences.orValue([]).all(owner, owner in owners))
- message: may change only the caBundles of a webhook configuration
  when: variables.updatesTarget && request.resource.group == "admissionregistration.k8s.io"
  require: |-
    [variables.before.?webhooks.orValue([]).map(hook, hook.name)].all(names,
      variables.now.?webhooks.orValue([]).map(hook, hook.name) == names &&
      variables.now.?webhooks.orValue([]).all(now, [variables.before.webhooks[names.indexOf(now.name)]].all(before,
        {{- include $same (dict "now" "now" "before" "before" "except" (list "clientConfig")) | nindent 8 }} &&
        {{- include $same (dict "now" "now.clientConfig" "before" "before.clientConfig" "except" (list "caBundle"))
          | nindent 8 }})))
- message: may change only the caBundle of a CustomResourceDefinition
  when: variables.write == "UPDATE customresourcedefinitions"
  require: |-
    {{- include $changesOnly
      (dict "path" (list "spec" "conversion" "webhook" "clientConfig") "except" (list "caBundle")) | nindent 4 }}
- message: may change only the caBundle of an APIService, and clear its insecureSkipTLSVerify
  when: variables.write == "UPDATE apiservices"
  require: |-
    {{- include $keeps (dict "path" (list "spec") "except" (list "caBundle" "insecureSkipTLSVerify")) | nindent 4 }} &&
    (!variables.now.spec.?insecureSkipTLSVerify.orValue(false) ||
      variables.before.spec.?insecureSkipTLSVerify.orValue(false))

- message: may create only Opaque and TLS Secrets
  when: variables.write == "CREATE secrets"
  require: variables.now.type in ["Opaque", "kubernetes.io/tls"]
- message: may not write a token Secret
  when: variables.write == "UPDATE secrets"
  require: |-
    !(variables.now.type in ["kubernetes.io/service-account-token", "bootstrap.kubernetes.io/token"])
- message: may not give a Secret an owner or a finalizer, or make it immutable
  when: variables.write in ["CREATE secrets", "UPDATE secrets"]
  require: |-
    ["ownerReferences", "finalizers"].all(key, variables.now.metadata[?key].orValue([]).all(item,
      request.operation == "UPDATE" && item in variables.before.metadata[?key].orValue([]))) &&
    (!variables.now.?immutable.orValue(false) ||
      request.operation == "UPDATE" && variables.before.?immutable.orValue(false))
- message: may delete only the Secrets that it created
  when: variables.write == "DELETE secrets"
  require: variables.before.metadata.?labels[?"webhook-certs/origin"].orValue("") == "created"

- message: may record Events only about a Secret, and only in its own name
  when: variables.write == "CREATE events"
  require: |-
    variables.now.involvedObject.?kind.orValue("") == "Secret" &&
    variables.now.?source.?component.orValue("") == "webhook-certs" &&
    variables.now.?reportingComponent.orValue("") == "webhook-certs"

- message: may change only its own annotation on a ServiceAccount
  when: variables.write == "UPDATE serviceaccounts"
  # Any other annotation may be a cloud identity.
  require: |-
    {{- $summary := print "webhook-certs/summary-" (sha256sum .names.secret | trunc 8) }}
    ["secrets", "imagePullSecrets", "automountServiceAccountToken"].all(key,
      variables.now[?key] == variables.before[?key]) &&
    {{- include $keepsMetadata (dict "own" (list $summary)) | nindent 4 }} &&
    {{- include $keeps (dict "path" (list "metadata" "annotations") "except" (list $summary)) | nindent 4 }}
- message: may change only its own annotation on a pod
  when: variables.write == "UPDATE pods"
  require: |-
    variables.now.spec == variables.before.spec &&
    {{- include $keepsMetadata (dict "own" (list "webhook-certs/nudged-at")) | nindent 4 }}
- message: may not change the metadata of a workload
  when: variables.updatesWorkload
  require: |-
    {{- include $keepsMetadata dict | nindent 4 }}
- message: may change only its own annotations in a workload's pod template
  when: variables.updatesWorkload
  require: |-
    {{- include $changesOnly (dict "path" (list "spec" "template" "metadata" "annotations")
      "except" (list "webhook-certs/restarted-for" "webhook-certs/restarted-at")) | nindent 4 }}
{{- end }}
