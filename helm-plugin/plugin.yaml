apiVersion: v1
type: postrenderer/v1
name: webhook-certs
version: 0.3.0
runtime: subprocess
runtimeConfig:
  platformCommand:
    - command: node
      args: ['${HELM_PLUGIN_DIR}/post-render.mjs']
