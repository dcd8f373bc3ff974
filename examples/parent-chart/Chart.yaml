apiVersion: v2
name: my-webhook
description: A chart that keeps its own Deployment and webhook configuration, and gets TLS from webhook-certs
version: 1.0.0
dependencies:
  - name: webhook-certs
    version: 0.3.0
    repository: file://../../chart
