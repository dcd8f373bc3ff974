# A chart that needs cert-manager, installed without it by Helm 3, which runs the webhook-certs on the PATH.
repositories:
  - { name: operators, url: https://charts.example.com }

releases:
  - name: my-operator
    namespace: my-operator
    # Its values must switch cert-manager on.
    chart: operators/my-operator
    wait: true
    postRenderer: webhook-certs
    postRendererArgs: [convert, --set=image.registry=example.com]
