{{- include "webhook-certs.v0.3.0.render" (dict "dependency" . "template" "guardPolicy") }}

{{- /* Narrows each right to write that the chart can grant to the writes that our runs make. */}}
{{- define "webhook-certs.v0.3.0.guardPolicy" }}
{{- if .policies.guard }}
{{- $name := include "webhook-certs.v0.3.0.uniqueName" (dict "context" . "suffix" "-guard") }}
{{- $metadata := include "webhook-certs.v0.3.0.metadata" (dict "context" . "name" $name "namespace" "") }}
---
apiVersion: {{ .policies.guard }}
kind: ValidatingAdmissionPolicy
metadata:
  {{- nindent 2 $metadata }}
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    resourceRules:
      {{- include "webhook-certs.v0.3.0.targetResourceRules" (dict "operations" (list "CREATE" "UPDATE" "DELETE")) | trim | nindent 6 }}
      {{- range include "webhook-certs.v0.3.0.guardedInNamespace" . | fromYamlArray }}
      - {{ merge . (dict "apiGroups" (list "") "apiVersions" (list "v1") "scope" "Namespaced") | toJson }}
      {{- end }}
  matchConditions:
    # Registering is writing a whole configuration. Without registerAfterReady, RBAC allows only to patch it.
    - name: by-an-account-of-ours-and-no-registration
      expression: |-
        {{- include "webhook-certs.v0.3.0.cel.isOurAccount" . | nindent 8 }} &&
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
    {{- range include "webhook-certs.v0.3.0.guardRules" . | fromYamlArray }}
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

{{- /* The rules for our namespace, as YAML. Each costs the writes of others some time, so they follow the rights. */}}
{{- define "webhook-certs.v0.3.0.guardedInNamespace" }}
- { resources: [secrets], operations: [CREATE, UPDATE, DELETE] }
- { resources: [events], operations: [CREATE] }
- resources: [serviceaccounts]
  operations: [UPDATE]
  resourceNames: [{{ include "webhook-certs.v0.3.0.accountName" (dict "context" .) | quote }}]
{{- if .values.reload.nudge }}
- { resources: [pods], operations: [UPDATE] }
{{- end }}
{{- range $resource, $names := .restarts }}
{{- with $names }}
- { apiGroups: [apps], resources: [{{ $resource }}], operations: [UPDATE], resourceNames: {{ toJson . }} }
{{- end }}
{{- end }}
{{- end }}
