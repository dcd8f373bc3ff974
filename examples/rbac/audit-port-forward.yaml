# Lets `webhook-certs audit` see the pods from outside the cluster.
# These rights reach every port of a pod, so grant them with a RoleBinding in each webhook's namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: webhook-certs-audit-port-forward
rules:
  - apiGroups: ['']
    resources: [pods/portforward]
    verbs: [get, create]
  # Port-forward leads to localhost in the pod. This shows whether the port is open at the pod's address.
  - apiGroups: ['']
    resources: [pods/proxy]
    verbs: [get]
