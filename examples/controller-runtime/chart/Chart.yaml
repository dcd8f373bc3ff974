apiVersion: v2
name: widget-operator
description: A controller-runtime operator whose admission and conversion webhooks get TLS from webhook-certs
version: 1.0.0
dependencies:
  - name: webhook-certs
    version: 0.3.0
    repository: file://../../../chart
