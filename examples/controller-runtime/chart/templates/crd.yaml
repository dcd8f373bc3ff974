{{- /* Not in crds/, since it names the release's Service. */}}
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: widgets.example.com
  annotations:
    # Deleting a CRD deletes its objects, so an uninstall leaves it.
    helm.sh/resource-policy: keep
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  conversion:
    strategy: Webhook
    webhook:
      conversionReviewVersions: [v1]
      clientConfig:
        service: {name: {{ quote .Release.Name }}, namespace: {{ quote .Release.Namespace }}, path: /convert}
  versions:
    {{- range $version, $field := dict "v1" "size" "v2" "replicas" }}
    - name: {{ $version }}
      served: true
      storage: {{ eq $version "v2" }}
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec: {type: object, properties: { {{ $field }}: {type: integer, format: int32} }}
            status: {type: object, properties: {observedGeneration: {type: integer}}}
    {{- end }}
