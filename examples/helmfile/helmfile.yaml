# A chart that needs cert-manager, installed without it by Helm 4. Install the plugin first: see docs/convert.md.
repositories:
  - { name: operators, url: https://charts.example.com }

releases:
  - name: my-operator
    namespace: my-operator
    # Its values must switch cert-manager on.
    chart: operators/my-operator
    wait: true
    postRenderer: webhook-certs
    postRendererArgs: [--set=image.registry=example.com]
