// How a container gets at the keys of a Secret, and what its settings call them.
import { posix } from 'node:path';
import { asList, asMap, asText, dig, type Value } from '../../lib/yaml/value.ts';
import type { Input } from '../input.ts';
import { secretVolumesOf, type PodGroup, type SecretVolume } from '../workloads.ts';

/** One key of the Secret, as a file or a variable of a container. */
export interface KeyUse {
  key: string;
  /** The pod does not start without it. */
  isRequired: boolean;
  /** The name of the file or the variable. */
  name: string;
  /** For each place where the container's settings have the file's path, the flag or the key before it. */
  settings: string[];
}

export interface Container {
  /** For people. */
  place: string;
  uses: KeyUse[];
  /** Its command line, its environment and its pod's ConfigMaps. */
  settings: string;
}

function settingsOf(container: Value, pods: PodGroup, input: Input): string {
  const commandLine = ['command', 'args'].flatMap((key) => asList(dig(container, key)).map(asText));
  const variables = asList(dig(container, 'env')).map(
    (variable) => `${asText(dig(variable, 'name'))}=${asText(dig(variable, 'value'))}`,
  );
  const files = asList(pods.spec.volumes).flatMap((volume) => {
    const name = asText(dig(volume, 'configMap', 'name'));
    const configMap = name ? input.find('ConfigMap', input.namespaceOf(pods.manifest), name) : undefined;
    return Object.values(asMap(configMap?.content.data)).map(asText);
  });
  return [...commandLine, ...variables, ...files].join('\n');
}

/** What stands before each mention of a path: "--ca" in `--ca=PATH`, and "ca_file" in `ca_file: PATH`. */
function labelsBefore(path: string, settings: string): string[] {
  const before = settings.split(path).slice(0, -1);
  const whole = before.map((text) => text.slice(-100)).filter((text) => !/\w$/.test(text));
  return whole.map((text) => /([\w.-]*\w)\W*$/.exec(text)?.[1] ?? '');
}

function filesOf(mount: Value, volume: SecretVolume, keys: string[], settings: string): KeyUse[] {
  const [mountPath, subPath] = [asText(dig(mount, 'mountPath')), asText(dig(mount, 'subPath'))];
  const items = volume.items.length > 0 ? volume.items : keys.map((key) => ({ key, path: key }));
  const isListed = volume.items.length > 0 && !volume.isOptional;
  return items
    .filter(({ path }) => [path, ''].includes(subPath) || isListed)
    .map(({ key, path }) => {
      const file = path === subPath ? mountPath : posix.join(mountPath, path);
      const isRequired = isListed || path === subPath;
      return { key, isRequired, name: posix.basename(file), settings: labelsBefore(file, settings) };
    });
}

function variablesOf(container: Value, secret: string): KeyUse[] {
  return asList(dig(container, 'env')).flatMap((variable) => {
    const { name, key, optional } = asMap(dig(variable, 'valueFrom', 'secretKeyRef'));
    if (name !== secret) return [];
    return [{ key: asText(key), isRequired: optional !== true, name: asText(dig(variable, 'name')), settings: [] }];
  });
}

/** `keys` are those to look for in a volume that lists none. */
export function containersOf(pods: PodGroup, secret: string, keys: string[], input: Input): Container[] {
  const volumes = secretVolumesOf(pods).filter((volume) => volume.secret === secret);
  return [...asList(pods.spec.initContainers), ...asList(pods.spec.containers)].map((container) => {
    const settings = settingsOf(container, pods, input);
    const files = asList(dig(container, 'volumeMounts')).flatMap((mount) =>
      volumes
        .filter(({ name }) => name === dig(mount, 'name'))
        .flatMap((volume) => filesOf(mount, volume, keys, settings)),
    );
    const place = `container ${asText(dig(container, 'name'))}`;
    return { place, settings, uses: [...files, ...variablesOf(container, secret)] };
  });
}
