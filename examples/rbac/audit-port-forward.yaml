# Lets `webhook-certs audit` see the pods from outside the cluster, and test the control plane's path to them.
# These rights reach every port of a pod, so grant them with a RoleBinding in each webhook's namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: webhook-certs-audit-port-forward
rules:
  - apiGroups: ['']
    resources: [pods/portforward]
    verbs: [get, create]
  # Port-forward goes past a firewall, to localhost in the pod. This shows whether the control plane reaches the port.
  - apiGroups: ['']
    resources: [pods/proxy]
    verbs: [get]
