# The plugin's sidecar: Node.js, Bash, Argo CD's own Helm, and our program from the image that you built.
ARG WEBHOOK_CERTS_IMAGE=example.com/webhook-certs:0.3.0
ARG ARGO_CD_IMAGE=quay.io/argoproj/argocd:v3.4.3
FROM ${WEBHOOK_CERTS_IMAGE} AS webhook-certs
FROM ${ARGO_CD_IMAGE} AS argo-cd

FROM docker.io/library/node:24-trixie-slim
# Helm needs the system's CAs to fetch a dependency, and the slim image has none.
COPY --from=argo-cd /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=argo-cd /usr/local/bin/helm /usr/local/bin/
COPY --from=webhook-certs /app/ /app/
RUN chmod +x /app/main.js && ln -s /app/main.js /usr/local/bin/webhook-certs
COPY plugin.yaml /home/argocd/cmp-server/config/
ENV HOME=/tmp
USER 999
