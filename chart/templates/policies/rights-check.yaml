{{- include "_certs.render" (dict "dependency" . "template" "policyRightsCheck") }}

{{- /*
Helm applies policies last, so an installer who may not would fail with the rest of the release changed. These hooks
come first, and take the same rights. They do nothing: the policy has no binding, and the binding names no policy.
Helm's error shows their name, so that names the value to look up.
*/}}
{{- define "_certs.policyRightsCheck" }}
{{- range $policy, $apiVersion := .policies }}
{{- if and $apiVersion $.modes.hasHooks }}
{{- $isFill := eq $policy "fill" }}
{{- $kind := $isFill | ternary "MutatingAdmissionPolicy" "ValidatingAdmissionPolicy" }}
{{- $name := include "_certs.uniqueName" (dict "context" $ "suffix" (print "-rights-for-" $policy)) }}
{{- $hook := dict "helm" "pre-install,pre-upgrade" "argo" "Skip" "weight" "-30" }}
{{- $metadata := include "_certs.metadata" (dict "context" $ "name" $name "namespace" "" "hook" $hook) }}
---
apiVersion: {{ $apiVersion }}
kind: {{ $kind }}
metadata:
  {{- nindent 2 $metadata }}
spec:
  matchConstraints:
    resourceRules:
      - { apiGroups: [webhook-certs.invalid], apiVersions: [v1], resources: [none], operations: [CREATE] }
  {{- if $isFill }}
  # Whoever names this kind must be allowed to read every Secret.
  paramKind: { apiVersion: v1, kind: Secret }
  reinvocationPolicy: Never
  mutations:
    - { patchType: JSONPatch, jsonPatch: { expression: '[JSONPatch{op: "remove", path: "/none"}]' } }
  {{- else }}
  validations:
    - expression: "true"
  {{- end }}
---
apiVersion: {{ $apiVersion }}
kind: {{ $kind }}Binding
metadata:
  {{- nindent 2 $metadata }}
spec:
  policyName: none.webhook-certs.invalid
  {{- if not $isFill }}
  validationActions: [Audit]
  {{- end }}
{{- end }}
{{- end }}
{{- end }}
