# All that `webhook-certs audit` reads. It needs no right on Secrets, and none to write.
# In a pod that can reach the webhooks' pods, this role is enough to see them. Elsewhere, add audit-port-forward.yaml.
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
  # A list finds the Service that an entry was meant to call.
  - apiGroups: ['']
    resources: [services]
    verbs: [get, list]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [list]
  # How the API server's own calls have ended.
  - nonResourceURLs: [/metrics]
    verbs: [get]
  # Their labels tell which of them a webhook exempts.
  - apiGroups: ['']
    resources: [namespaces]
    verbs: [get]
  # The rest is for the commands of a fix, and to find the releases of webhook-certs.
  # Pods and workloads show their environment variables to whoever may read them.
  - apiGroups: ['']
    resources: [pods]
    verbs: [get, list]
  - apiGroups: [apps]
    resources: [deployments, statefulsets, daemonsets]
    verbs: [list]
  - apiGroups: [batch]
    resources: [cronjobs, jobs]
    verbs: [list]
  - apiGroups: [cert-manager.io]
    resources: [certificates]
    verbs: [get, list]
