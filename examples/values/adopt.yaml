# Name the Secret that the pods mount today. Its layout is recognised, and its certificate kept.
secret:
  name: '{{ .Release.Name }}-tls'
  # Only when coming from cert-manager: the Certificate that this upgrade removes.
  certManagerCertificate: serving-cert
