# All that `webhook-certs audit` reads. It needs no right on Secrets, and none to write.
# In a pod that can reach the webhooks' pods, this role is enough. Elsewhere, add audit-port-forward.yaml.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: webhook-certs-audit
rules:
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations, mutatingwebhookconfigurations]
    verbs: [get, list]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [get, list]
  - apiGroups: [apiregistration.k8s.io]
    resources: [apiservices]
    verbs: [get, list]
  - apiGroups: ['']
    resources: [services]
    verbs: [get]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [list]
  # Their labels tell whether a webhook exempts its own pods.
  - apiGroups: ['']
    resources: [namespaces, pods]
    verbs: [get]
  # For the advice on entries that cert-manager injects.
  - apiGroups: [cert-manager.io]
    resources: [certificates]
    verbs: [get]
