# Your server. The webhook-certs image runs an example one, given the argument "serve".
image: example.com/webhook-certs:0.3.0
nameOverride: ''
fullnameOverride: ''
namespaceOverride: ''
imagePullSecrets: []
tolerations: []

# The dependency renders nothing by itself: templates/webhook-certs.yaml calls it.
webhook-certs:
  library: true
