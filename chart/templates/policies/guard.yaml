{{- include "webhook-certs.v0.3.0.render" (dict "dependency" . "template" "guardPolicy") }}

{{- /* Narrows each right to write that the chart can grant to the writes that our runs make. */}}
{{- define "webhook-certs.v0.3.0.guardPolicy" }}
{{- if .policies.guard }}
{{- $name := include "webhook-certs.v0.3.0.uniqueName" (dict "context" . "suffix" "-guard") }}
{{- $metadata := include "webhook-certs.v0.3.0.metadata" (dict "context" . "name" $name "namespace" "") }}
{{- $writes := list "CREATE" "UPDATE" "DELETE" }}
---
apiVersion: {{ .policies.guard }}
kind: ValidatingAdmissionPolicy
metadata:
  {{- nindent 2 $metadata }}
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    # Cluster-wide objects always match it.
    namespaceSelector:
      matchLabels: { kubernetes.io/metadata.name: {{ quote .namespace }} }
    objectSelector: {}
    resourceRules:
      {{- include "webhook-certs.v0.3.0.targetResourceRules" (dict "operations" $writes) | trim | nindent 6 }}
      {{- range $group, $resources := dict
        "" (list "secrets" "events" "pods" "configmaps" "serviceaccounts")
        "apps" (list "deployments" "statefulsets" "daemonsets")
        "batch" (list "jobs") }}
      - apiGroups: [{{ quote $group }}]
        apiVersions: [v1]
        resources: {{ toJson $resources }}
        operations: {{ toJson $writes }}
        scope: Namespaced
      {{- end }}
  matchConditions:
    - name: an-account-of-ours
      expression: |-
        {{- include "webhook-certs.v0.3.0.cel.isOurAccount" . | nindent 8 }}
    # Registering is writing a whole configuration. Without registerAfterReady, RBAC allows only to patch it.
    - name: not-a-registration
      expression: |-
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
{{- end }}
{{- end }}
