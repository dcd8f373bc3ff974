// A real OCI registry on loopback. Helm needs --plain-http for it.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { freePorts, writeFile } from './api-server.ts';
import { CHART, HELM_ENV } from './charts.ts';
import { run, start, temporaryFolder, until } from './process.ts';

/** Returns its address. It ends with the test. */
export async function startRegistry(test) {
  const address = `127.0.0.1:${(await freePorts(1))[0]}`;
  const config = {
    version: '0.1',
    storage: { filesystem: { rootdirectory: temporaryFolder() } },
    http: { addr: address },
  };
  const registry = start('docker-registry', ['serve', writeFile(JSON.stringify(config))]);
  test.after(() => registry.child.kill('SIGKILL') && registry.done);
  await Promise.race([
    until('the registry', async () => registry.code !== undefined || (await fetch(`http://${address}/v2/`)).ok),
    registry.done,
  ]);
  if (registry.code !== undefined) throw new Error(`The registry did not start:\n${registry.output}`);
  return address;
}

/** Packages the working tree's chart and pushes it with that Helm, and returns the repository. */
export async function publishChart(test, helm) {
  const [folder, repository] = [temporaryFolder(), `oci://${await startRegistry(test)}/charts`];
  await run(helm, ['package', CHART, '--destination', folder], { env: HELM_ENV });
  await run(helm, ['push', join(folder, readdirSync(folder)[0]), repository, '--plain-http'], { env: HELM_ENV });
  return repository;
}
