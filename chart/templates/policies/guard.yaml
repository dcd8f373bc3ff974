{{- include "_certs.render" (dict "dependency" . "template" "guardPolicy") }}

{{- /* Narrows each right to write that the chart can grant to the writes that our runs make. */}}
{{- define "_certs.guardPolicy" }}
{{- if .policies.guard }}
{{- $name := include "_certs.uniqueName" (dict "context" . "suffix" "-guard") }}
{{- $metadata := include "_certs.metadata" (dict "context" . "name" $name "namespace" "") }}
---
apiVersion: {{ .policies.guard }}
kind: ValidatingAdmissionPolicy
metadata:
  {{- nindent 2 $metadata }}
spec:
  failurePolicy: Fail
  matchConstraints:
    {{- $rules := dict "operations" (list "CREATE" "UPDATE" "DELETE") "more" (include "_certs.guardedInNamespace" .) }}
    {{- include "_certs.matchConstraints" $rules | nindent 4 }}
  matchConditions:
    # Registering is writing a whole configuration. Without registerAfterReady, RBAC allows only to patch it.
    - name: by-an-account-of-ours-and-no-registration
      expression: |-
        {{- include "_certs.cel.isOurAccount" . | nindent 8 }} &&
        !(request.resource.group == "admissionregistration.k8s.io" &&
          request.?name.orValue("") == {{ toJson .names.configuration }}
          {{- if not .values.webhookConfiguration.registerAfterReady }} && request.operation != "UPDATE"{{ end }})
  variables:
    - name: now
      expression: dyn(object)
    - name: before
      expression: dyn(oldObject)
    - name: write
      expression: request.operation + " " + request.resource.resource
    - name: updatesTarget
      expression: request.operation == "UPDATE" && request.?namespace.orValue("") == ""
    - name: updatesWorkload
      expression: request.operation == "UPDATE" && request.resource.group == "apps"
  validations:
    {{- range include "_certs.guardRules" . | fromYamlArray }}
    - message: {{ print "webhook-certs " .message | quote }}
      reason: Forbidden
      expression: |-
        {{- printf "!(%s) || (\n%s)" .when (indent 2 .require) | nindent 8 }}
    {{- end }}
---
apiVersion: {{ .policies.guard }}
kind: ValidatingAdmissionPolicyBinding
metadata:
  {{- nindent 2 $metadata }}
spec:
  policyName: {{ quote $name }}
  validationActions: [Deny]
  # The API server parses a policy's selector for every write, but a binding's only for those that match the rules.
  matchResources:
    matchPolicy: Equivalent
    objectSelector: {}
    # Cluster-wide objects always match it.
    namespaceSelector:
      matchLabels: { kubernetes.io/metadata.name: {{ quote .namespace }} }
{{- end }}
{{- end }}

{{- /* The rules for the writes in our namespace that RBAC grants, but for deleting a Job or a ConfigMap. */}}
{{- define "_certs.guardedInNamespace" -}}
{{- $resources := list "serviceaccounts" -}}
{{- $names := list (include "_certs.accountName" (dict "context" .)) -}}
{{- range $resource, $workloads := .restarts -}}
  {{- if $workloads }}{{ $resources = append $resources $resource }}{{ end -}}
  {{- $names = concat $names $workloads -}}
{{- end -}}
- apiGroups: [""]
  apiVersions: ["*"]
  resources: [secrets, events{{ if .values.reload.nudge }}, pods{{ end }}]
  operations: [CREATE, UPDATE, DELETE]
  scope: "*"
- apiGroups: ["", apps]
  apiVersions: ["*"]
  resources: {{ toJson $resources }}
  resourceNames: {{ uniq $names | toJson }}
  operations: [UPDATE]
  scope: "*"
{{- end }}
