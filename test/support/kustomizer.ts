import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { installPlugin, toYaml } from './convert.ts';
import { temporaryFolder } from './process.ts';

/** As Flux runs a HelmRelease's post-renderer. Returns Helm's flag. */
export async function installKustomizer(name, { kustomize } = {}) {
  const folder = temporaryFolder();
  const script = `cd "$HELM_PLUGIN_DIR"; cat > helm-output.yaml; kustomize build .`;
  const runtimeConfig = { platformCommand: [{ command: 'sh', args: ['-ec', script] }] };
  const plugin = { apiVersion: 'v1', type: 'postrenderer/v1', name, version: '1.0.0', runtime: 'subprocess' };
  writeFileSync(join(folder, 'plugin.yaml'), toYaml({ ...plugin, runtimeConfig }));
  writeFileSync(join(folder, 'kustomization.yaml'), toYaml({ resources: ['helm-output.yaml'], ...kustomize }));
  await installPlugin(folder);
  return `--post-renderer=${name}`;
}
