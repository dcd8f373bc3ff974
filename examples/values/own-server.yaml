# The chart alone, running your server.
webhook:
  image: example.com/my-webhook:1.0.0
  args: [serve]
webhooks:
  - name: configmaps.example.com
    path: /validate
    namespaceSelector:
      matchLabels: { example.com/checked-by: my-webhook }
    rules:
      - { apiGroups: [''], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [configmaps] }
