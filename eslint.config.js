import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import typescript from 'typescript-eslint';

// What each folder of src may import. Any of them may import the table of target kinds, which imports no code.
const BASE = ['model', 'pki', 'settings'];
const LAYERS = {
  settings: [],
  pki: ['settings'],
  model: ['pki', 'settings'],
  serve: [],
  convert: ['settings', 'targets'],
  kube: ['settings'],
  secrets: ['kube', ...BASE],
  targets: ['secrets', 'kube', ...BASE],
  pods: ['kube', ...BASE],
  route: ['targets', 'pods', 'kube', ...BASE],
  audit: ['route', 'targets', 'pods', 'kube', ...BASE],
  issuers: ['secrets', ...BASE],
  plan: ['issuers', ...BASE],
  releases: ['plan', 'issuers', 'secrets', 'targets', 'kube', ...BASE],
  reconcile: ['route', 'plan', 'issuers', 'secrets', 'targets', 'pods', 'kube', ...BASE],
  leave: ['reconcile', 'releases', 'plan', 'secrets', 'targets', 'pods', 'kube', ...BASE],
};

const importsPointOneWay = Object.entries(LAYERS).flatMap(([layer, allowed]) => {
  const barred = [...Object.keys(LAYERS), 'cli'].filter((other) => other !== layer && !allowed.includes(other));
  return ['', '*/'].map((subfolder) => {
    const up = subfolder ? '\\.\\./\\.\\./' : '\\.\\./';
    const patterns = [
      { regex: `^${up}(?!targets/kinds\\.ts)(${barred.join('|')})/` },
      ...(layer === 'kube' ? [] : [{ group: ['@kubernetes/*'] }]),
    ];
    return { files: [`src/${layer}/${subfolder}*.ts`], rules: { 'no-restricted-imports': ['error', { patterns }] } };
  });
});

const ONE_CLOCK = "Use the API server's time, release.now(), or performance.now() for a duration.";

export default defineConfig(
  { ignores: ['dist/'] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  { files: ['test/**/*.ts', 'scripts/*.ts'], extends: [typescript.configs.recommended] },
  {
    files: ['src/**'],
    extends: [typescript.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      complexity: ['error', 14],
      'max-lines': ['error', 220],
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
    },
  },
  importsPointOneWay,
  {
    // `serve` has no API server to ask.
    files: ['src/**'],
    ignores: ['src/cli/serve/**'],
    rules: {
      'no-restricted-properties': ['error', { object: 'Date', property: 'now', message: ONE_CLOCK }],
      'no-restricted-syntax': [
        'error',
        { selector: 'NewExpression[callee.name="Date"][arguments.length=0]', message: ONE_CLOCK },
        { selector: 'CallExpression[callee.name="Date"]', message: ONE_CLOCK },
      ],
    },
  },
);
