# Renders the Helm chart in an Application's folder, and replaces its cert-manager objects with ours.
apiVersion: argoproj.io/v1alpha1
kind: ConfigManagementPlugin
metadata:
  name: webhook-certs
spec:
  init:
    command: [helm, dependency, update]
  generate:
    command: [bash, -euo, pipefail, -c]
    args:
      # The name of an Application outside Argo CD's own namespace starts with that namespace and an underscore.
      - |
        helm template "${ARGOCD_APP_NAME#*_}" . --namespace "$ARGOCD_APP_NAMESPACE" --include-crds --skip-tests \
          --kube-version "$KUBE_VERSION" --api-versions "$KUBE_API_VERSIONS" |
          webhook-certs convert --namespace "$ARGOCD_APP_NAMESPACE" \
            --set hooks.enabled=true --set "${PARAM_SET:?Give the plugin the parameter set}"
  parameters:
    static:
      - name: set
        title: Values of webhook-certs, as for helm --set
        required: true
