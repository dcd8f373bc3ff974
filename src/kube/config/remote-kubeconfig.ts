import { decodeText } from '../../lib/decode-text.ts';
import { InputError, messageOf } from '../../lib/errors.ts';
import { isRecord } from '../objects.ts';
import { accessOf, serverOf, type Access } from './access.ts';
import { readKubeconfig } from './kubeconfig-schema.ts';
import { meaningOf } from './kubeconfig-text.ts';

// Whoever can write such a Secret must not get to run programs in our pod, or send our own token away.
const ALLOWED = {
  user: [
    'token',
    'client-certificate-data',
    'client-key-data',
    'username',
    'password',
    'as',
    'as-uid',
    'as-groups',
    'as-user-extra',
    'extensions',
  ],
  cluster: [
    'server',
    'certificate-authority-data',
    'tls-server-name',
    'insecure-skip-tls-verify',
    'proxy-url',
    'disable-compression',
    'extensions',
  ],
};

function refusedFields(document: unknown, part: keyof typeof ALLOWED): string[] {
  const items: unknown = isRecord(document) && document[`${part}s`];
  return (Array.isArray(items) ? items : [])
    .map((item: unknown) => (isRecord(item) ? item[part] : undefined))
    .filter(isRecord)
    .flatMap((fields) => Object.keys(fields).filter((field) => fields[field] && !ALLOWED[part].includes(field)));
}

function parse(bytes: Buffer): Access {
  const document = meaningOf(decodeText(bytes));
  const refused = [...refusedFields(document, 'user'), ...refusedFields(document, 'cluster')];
  if (refused.length > 0) {
    throw new Error(
      `it sets ${refused.join(', ')}, but may not run programs or read files: give a token or a client certificate inline`,
    );
  }
  const config = readKubeconfig(document);
  const onlyContext = config.contexts.length === 1 ? config.contexts[0]?.name : undefined;
  const access = accessOf([config], config['current-context'] || (onlyContext ?? ''));
  if (!access) throw new Error('its current-context must name one of its contexts');
  if (serverOf(access.cluster)?.protocol !== 'https:') {
    throw new Error('its current-context must lead to a cluster with an https server');
  }
  return access;
}

export function parseRemoteKubeConfig(content: Buffer | string, place: string): Access {
  try {
    return parse(Buffer.from(content));
  } catch (error) {
    throw new InputError(`${place} is refused: ${messageOf(error).replace(/\.$/, '')}.`);
  }
}
