{{- include "_certs.render" (dict "dependency" . "template" "fillPolicy") }}

{{- /* The API server puts the bundle into each entry of ours that is written without one. */}}
{{- define "_certs.fillPolicy" }}
{{- if .policies.fill }}
{{- $annotations := dict "webhook-certs/digest" (include "_certs.fillDigest" .) }}
{{- include "_certs.fillObjects" (dict "context" . "suffix" "-fill" "annotations" $annotations) }}
{{- end }}
{{- end }}

{{- /* Changes whenever the policy would fill other entries, or take the bundle from elsewhere. */}}
{{- define "_certs.fillDigest" -}}
{{- print (include "_certs.cel.needsBundle" .) .names.bundleSecret | sha256sum | trunc 32 -}}
{{- end }}

{{- /* (context, suffix, annotations, owner): the policy and its binding. A default left out would be a diff. */}}
{{- define "_certs.fillObjects" }}
{{- $context := .context }}
{{- $name := include "_certs.uniqueName" . }}
{{- $metadata := include "_certs.metadata"
  (dict "context" $context "name" $name "namespace" "" "annotations" .annotations) }}
{{- with .owner }}{{ $metadata = printf "%s\nownerReferences: [%s]" $metadata (toJson .) }}{{ end }}
{{- $entries := include "_certs.cel.entries" $context }}
{{- $needsBundle := include "_certs.cel.needsBundle" $context }}
{{- $bundle := `dyn(params).data["ca.crt"]` }}
---
apiVersion: {{ $context.policies.fill }}
kind: MutatingAdmissionPolicy
metadata:
  {{- nindent 2 $metadata }}
spec:
  failurePolicy: Ignore
  reinvocationPolicy: Never
  # Not a ConfigMap: the API server stops following those once the last policy that reads one is deleted.
  paramKind: { apiVersion: v1, kind: Secret }
  matchConstraints:
    {{- include "_certs.matchConstraints" (dict "operations" (list "CREATE" "UPDATE")) | nindent 4 }}
  # A mutation can fail a write in spite of failurePolicy, so it runs only where it has something to do.
  # It is one condition, since the API server would evaluate each of several for everyone's targets.
  matchConditions:
    - name: an-entry-of-ours-needs-the-bundle
      expression: |-
        {{- printf "%s.exists(config,\n%s) &&" $entries (indent 2 $needsBundle) | nindent 8 }}
        {{- printf "!(%s) &&" (include "_certs.cel.hasInjector" $context) | nindent 8 }}
        {{- include "_certs.cel.holdsCertificate" $bundle | nindent 8 }}
  variables:
    - name: unfilled
      expression: |-
        {{- printf "%s.transformList(index, config,\n%s,\n  index)" $entries (indent 2 $needsBundle) | nindent 8 }}
  mutations:
    - patchType: JSONPatch
      jsonPatch:
        # Copies that together come near etcd's limit on an object would fail the write.
        expression: |-
          size(variables.unfilled) * size({{ $bundle }}) > 1000000 ? [] :
          variables.unfilled.map(index, JSONPatch{
            op: "add",
            path: request.resource.resource == "apiservices" ? "/spec/caBundle" :
              request.resource.resource == "customresourcedefinitions" ?
                "/spec/conversion/webhook/clientConfig/caBundle" :
              "/webhooks/" + string(index) + "/clientConfig/caBundle",
            value: {{ $bundle }}
          })
---
apiVersion: {{ $context.policies.fill }}
kind: MutatingAdmissionPolicyBinding
metadata:
  {{- nindent 2 $metadata }}
spec:
  policyName: {{ quote $name }}
  paramRef:
    name: {{ quote $context.names.bundleSecret }}
    namespace: {{ quote $context.namespace }}
    parameterNotFoundAction: Allow
{{- end }}
