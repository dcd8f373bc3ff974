apiVersion: v2
name: webhook-certs
description: TLS for a Kubernetes webhook, without cert-manager and without a refused request
type: application
version: 0.3.0
appVersion: 0.3.0
kubeVersion: '>=1.29.0-0'
keywords: [webhook, admission, tls, certificates]
annotations:
  artifacthub.io/license: Apache-2.0
  # An alias changes .Chart.Name, so the named templates know their own context by this.
  webhook-certs/chart: 'true'
  # The prefix of the internal templates. Packaging gives it the version, here and in every template.
  webhook-certs/templates: _certs
  # Unlike `version`, this stays as it is under `helm package --version`.
  webhook-certs/source-version: 0.3.0
