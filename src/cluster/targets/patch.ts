import { Client } from '../../kube/client.ts';
import type { Entry } from '../../plan/model/entry.ts';
import type { PresentTarget } from '../../plan/model/observed.ts';
import { KINDS, targetPath, type TargetObject } from './kinds.ts';

/** A JSON patch: had we applied caBundle server-side, Helm 4 could no longer remove the entry around it. */
export function patchBundle(
  client: Client,
  target: PresentTarget,
  changes: { entry: Entry; caBundle: string }[],
): Promise<TargetObject> {
  return client.patch(targetPath(target.ref), 'json', [
    { op: 'replace', path: '/metadata/resourceVersion', value: target.resourceVersion },
    ...changes.flatMap(({ entry: { pointer, skipsVerification }, caBundle }) => [
      { op: 'add', path: `${pointer}/caBundle`, value: caBundle },
      ...(skipsVerification ? [{ op: 'remove', path: `${pointer}/insecureSkipTLSVerify` }] : []),
    ]),
  ]);
}

/** The caBundle that the entry would have if someone wiped it now, by a dry run. */
export async function bundleAfterWipe(client: Client, target: PresentTarget, { pointer }: Entry): Promise<string> {
  const object = await client.tryPatch<TargetObject>(targetPath(target.ref), [
    { op: 'replace', path: '/metadata/resourceVersion', value: target.resourceVersion },
    { op: 'add', path: `${pointer}/caBundle`, value: '' },
  ]);
  const places = KINDS[target.ref.kind].places(object);
  return places.find((place) => place.pointer === pointer)?.config?.caBundle ?? '';
}
