# Argo CD needs no value of its own.
rotation:
  # Commit a new value to replace the CA once.
  ca: ''
