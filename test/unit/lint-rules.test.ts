// The project's own ESLint rules, on code that breaks them.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { ESLint } from 'eslint';
import { ROOT } from '../support/process.ts';

// In CI, typescript-eslint would otherwise read each file from the disk.
process.env.TSESTREE_SINGLE_RUN = 'false';
const eslint = new ESLint({ cwd: ROOT });

/** As if the file had this text. */
async function linesAgainst(rule, filePath, lines) {
  const [{ messages }] = await eslint.lintText(lines.join('\n'), { filePath });
  return messages.filter(({ ruleId }) => ruleId === `project/${rule}`).map(({ line }) => line);
}

const PEEKING = [
  "import { createPrivateKey } from 'node:crypto';",
  "import type { Secret } from '../../cluster/secrets/secret.ts';",
  "import type { KeyPair } from '../../pki/certificate.ts';",
  'export const a = (pair?: KeyPair) => pair?.key;',
  'export const b = ({ key }: KeyPair) => key;',
  "export const c = (secret: Secret) => secret['data'];",
  'export const d = ({ chain }: KeyPair, label: { key: string }) => [chain, label.key];',
  "import { readKey } from '../../cluster/secrets/key-pair.ts';",
  "import * as secrets from '../../cluster/secrets/secret.ts';",
];

test('only a file that the architecture lists can look at a key', async () => {
  assert.deepEqual(await linesAgainst('keys', 'src/run/watch/loop.ts', PEEKING), [1, 4, 5, 6, 8, 9]);
  assert.deepEqual(await linesAgainst('keys', 'src/cluster/secrets/ca-secret.ts', PEEKING), []);
});

test('the planner cannot import what reads the cluster', async () => {
  const imports = ["import '../pki/verify.ts';", "import '../kube/client.ts';", "import '../cli/output.ts';"];
  assert.deepEqual(await linesAgainst('layers', 'src/plan/plan.ts', imports), [2, 3]);
});
