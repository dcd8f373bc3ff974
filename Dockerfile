# Needs Node.js 24, npm and a shell.
ARG BUILD_IMAGE=docker.io/library/node:24-trixie-slim
# Needs Node.js 24 in /nodejs/bin or /usr/local/bin, and nothing else.
ARG RUNTIME_IMAGE=gcr.io/distroless/nodejs24-debian13:nonroot

# The bundle is the same for every architecture, so it is built once, natively.
FROM --platform=$BUILDPLATFORM ${BUILD_IMAGE} AS build
# The bundle hides its packages, so the SBOM also scans this stage.
ARG BUILDKIT_SBOM_SCAN_STAGE=true
WORKDIR /source
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY tsconfig.json ./
COPY scripts/ scripts/
COPY chart/ chart/
COPY src/ src/
# The registry that will hold this image. `convert` names it, unless it is given another.
ARG REGISTRY=
RUN if [ -n "$REGISTRY" ]; then node scripts/set-registry.ts "$REGISTRY"; fi && npm run build

FROM ${RUNTIME_IMAGE}
LABEL org.opencontainers.image.title="webhook-certs" org.opencontainers.image.licenses="Apache-2.0"
COPY --from=build /source/dist/ /app/
COPY LICENSE /app/
ENV PATH=/nodejs/bin:/usr/local/bin
# A number, so that runAsNonRoot can verify it. Any other UID works too.
USER 65532:65532
# Left alone, V8 grows its young generation by tens of megabytes in a process that stays running.
ENTRYPOINT ["node", "--max-semi-space-size=2", "/app/main.js"]
