image: webhook-certs
# `genCA`, `certgen` or `cert-manager`.
shape: genCA
# Without it, certgen's Jobs do nothing, and the benchmark makes the Secret beforehand.
certgenImage: ''
