# Values for the webhook-certs chart, which then deploys the operator. See docs/guide.md#your-server.
webhook:
  image: example.com/kopf-operator:1.0.0
  args: [run, --standalone, --all-namespaces, /app/handlers.py]
  # Kopf does not start without an API token, and the pods get one only with an account.
  serviceAccountName: default
  # Without this, it stops under a UID that has no user name.
  env: [{ name: POD_ID, valueFrom: { fieldRef: { fieldPath: metadata.name } } }]
webhooks:
  - name: owner.example.com
    path: /owner # the handler's id
    namespaceSelector:
      matchLabels: { example.com/checked-by: kopf }
    rules:
      - { apiGroups: [''], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [configmaps] }
