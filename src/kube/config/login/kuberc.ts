// The user's policy for the programs that a kubeconfig may run. The library applies it. Its own loader is not used,
// since it refuses files that kubectl reads: those of version v1alpha1, and those with several documents.
import { readFileSync } from 'node:fs';
import { checkExecCredentialPluginPolicy } from '@kubernetes/client-node/dist/exec_credential_policy.js';
import { loadAll } from 'js-yaml';
import { decodeText } from '../../../lib/decode-text.ts';
import { messageOf } from '../../../lib/errors.ts';
import { isRecord } from '../../objects.ts';
import { inKubeFolder } from '../kubeconfig.ts';
import { LoginError } from './login.ts';

const VERSION = /^kubectl\.config\.k8s\.io\/v1(alpha1|beta1)?$/;

function kubercFile(): string | undefined {
  const { KUBERC: named, KUBECTL_KUBERC: isOn } = process.env;
  if (named === 'off' || isOn?.toLowerCase() === 'false') return undefined;
  return named?.length ? named : inKubeFolder('kuberc');
}

/** The first document that kubectl understands. A file that has none may have been meant to deny, so it is refused. */
function preferencesIn(file: string): Record<string, unknown> | undefined {
  const documents = loadAll(decodeText(readFileSync(file)), { json: true }).filter((each) => each !== null);
  const known = documents
    .filter(isRecord)
    .find((each) => each.kind === 'Preference' && VERSION.test(String(each.apiVersion)));
  if (!known && documents.length > 0) throw new Error('it holds no Preference of kubectl.config.k8s.io/v1beta1');
  return known;
}

export function checkMayRun(command: string): void {
  const file = kubercFile();
  if (!file) return;
  try {
    checkExecCredentialPluginPolicy(preferencesIn(file), command);
  } catch (error) {
    const why = messageOf(error).replace(/\n.*/s, '');
    throw new LoginError(
      `The kuberc ${file} keeps the credential plugin "${command}" from running: ${why}. Correct that file, or log in another way.`,
    );
  }
}
