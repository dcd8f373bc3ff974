// An ESLint rule: only the files that docs/architecture.md lists for a reviewer can reach a private key.
import { readFileSync } from 'node:fs';
import { join, relative } from 'node:path';

const ROOT = join(import.meta.dirname, '..', '..');
const [, section] = /^## Who touches a key$(.*?)^## /ms.exec(readFileSync(join(ROOT, 'docs/architecture.md'), 'utf8'));
const KEY_FILES = [...section.matchAll(/^\| `([\w/-]+\.ts)`/gm)].map(([, file]) => join('src', file));

/** By interface. Other files may pass a pair or a Secret along, but not look inside. */
const CLOSED_FIELDS = { KeyPair: 'key', Secret: 'data', SecretContent: 'data' };
const KEY_FUNCTIONS = /^(bytesOf|readKey|createPrivateKey|generateKeyPair(Sync)?|subtle|webcrypto)$/;
const KEY_MODULES = /^(selfsigned|@peculiar\/x509)$|\/private-key\.ts$/;

export const keys = {
  create(context) {
    if (KEY_FILES.includes(relative(ROOT, context.filename))) return {};
    const services = context.sourceCode.parserServices;
    const report = (node) =>
      context.report({
        node,
        message: 'This can reach a private key. Do it in a file that docs/architecture.md lists.',
      });

    function checkField(holder, field) {
      const name = field.name ?? field.value;
      if (!Object.values(CLOSED_FIELDS).includes(name)) return;
      const declarations =
        services.getTypeAtLocation(holder).getNonNullableType().getProperty(name)?.declarations ?? [];
      if (declarations.some(({ parent }) => CLOSED_FIELDS[parent.name?.text] === name)) report(field);
    }

    return {
      MemberExpression: ({ object, property }) => checkField(object, property),
      'ObjectPattern > Property': ({ parent, key }) => checkField(parent, key),
      ImportDeclaration: ({ source }) => KEY_MODULES.test(source.value) && report(source),
      // It would hide which functions are used.
      ImportNamespaceSpecifier: ({ parent: { source } }) => /^\.|crypto$/.test(source.value) && report(source),
      ImportSpecifier: ({ imported }) => KEY_FUNCTIONS.test(imported.name) && report(imported),
    };
  },
};
