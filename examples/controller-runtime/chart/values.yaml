image: example.com/widget-operator:1.0.0

# The dependency renders nothing by itself: templates/webhook-certs.yaml calls it.
webhook-certs:
  library: true
