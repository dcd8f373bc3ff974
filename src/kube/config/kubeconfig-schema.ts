// The fields of a kubeconfig that kubectl reads. As there, a field that is null or absent is empty, an unknown one is
// dropped, and one of the wrong type spoils the whole file. No message quotes a value, which may be a credential.
import * as v from 'valibot';
import { unique } from '../../lib/lists.ts';
import { isRecord } from '../objects.ts';

const BASE64 = /^[A-Za-z\d+/]*={0,2}$/;

function isBase64(wrapped: string): boolean {
  const data = wrapped.replace(/[\r\n]/g, '');
  return BASE64.test(data) && data.length % 4 === 0;
}

const string = v.string('must be text: put it in quotes');
const anyMapping = v.custom<Record<string, unknown>>(isRecord, 'must be a mapping');
const text = v.nullish(string, '');
const flag = v.nullish(v.boolean('must be true or false, without quotes'), false);
const base64 = v.nullish(v.pipe(string, v.check(isBase64, 'must be base64, with no spaces in it')), '');
const texts = v.nullish(v.array(text, 'must be a list'), []);

/* eslint-disable @typescript-eslint/explicit-function-return-type -- a schema's type is derived from it */
const mapping = <Fields extends v.ObjectEntries>(fields: Fields) => v.pipe(anyMapping, v.object(fields));
const part = <Fields extends v.ObjectEntries>(fields: Fields) => v.nullish(mapping(fields), {});
const listOf = <Fields extends v.ObjectEntries>(fields: Fields) =>
  v.nullish(v.array(part(fields), 'must be a list'), []);
/* eslint-enable @typescript-eslint/explicit-function-return-type */

const CLUSTER = part({
  server: text,
  'tls-server-name': text,
  'insecure-skip-tls-verify': flag,
  'certificate-authority': text,
  'certificate-authority-data': base64,
  'proxy-url': text,
  'disable-compression': flag,
  extensions: listOf({ name: text, extension: v.optional(v.unknown()) }),
});

const EXEC = mapping({
  apiVersion: text,
  command: text,
  args: texts,
  env: listOf({ name: text, value: text }),
  installHint: text,
  provideClusterInfo: flag,
  interactiveMode: text,
});

const AUTH_PROVIDER = mapping({ name: text, config: v.nullish(v.record(string, text, 'must be a mapping'), {}) });

const USER = part({
  'client-certificate': text,
  'client-certificate-data': base64,
  'client-key': text,
  'client-key-data': base64,
  token: text,
  tokenFile: text,
  username: text,
  password: text,
  as: text,
  'as-uid': text,
  'as-groups': texts,
  'as-user-extra': v.nullish(v.record(string, texts, 'must be a mapping'), {}),
  exec: v.nullish(EXEC),
  'auth-provider': v.nullish(AUTH_PROVIDER),
});

const KUBECONFIG = mapping({
  apiVersion: v.nullish(v.picklist(['v1', ''], 'must be v1')),
  kind: v.nullish(v.picklist(['Config', ''], 'must be Config')),
  clusters: listOf({ name: text, cluster: CLUSTER }),
  users: listOf({ name: text, user: USER }),
  contexts: listOf({ name: text, context: part({ cluster: text, user: text, namespace: text }) }),
  'current-context': text,
});

export type Kubeconfig = v.InferOutput<typeof KUBECONFIG>;
export type ClusterFields = v.InferOutput<typeof CLUSTER>;
export type UserFields = v.InferOutput<typeof USER>;
export type ExecConfig = v.InferOutput<typeof EXEC>;
export type AuthProvider = v.InferOutput<typeof AUTH_PROVIDER>;

export function readKubeconfig(document: unknown): Kubeconfig {
  const result = v.safeParse(KUBECONFIG, document, { abortEarly: true });
  if (!result.success) {
    const [issue] = result.issues;
    const field = v.getDotPath(issue);
    throw new Error(field ? `${field} ${issue.message}` : 'it is not a kubeconfig');
  }
  for (const list of ['clusters', 'users', 'contexts'] as const) {
    const names = result.output[list].map(({ name }) => name);
    const repeated = unique(names).find((name) => names.indexOf(name) !== names.lastIndexOf(name));
    if (repeated !== undefined) throw new Error(`two of its ${list} are named "${repeated}": rename one`);
  }
  return result.output;
}
