import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import typescript from 'typescript-eslint';
import { keys } from './scripts/eslint/keys.js';
import { layers } from './scripts/eslint/layers.js';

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
  {
    files: ['src/**'],
    plugins: { project: { rules: { keys, layers } } },
    rules: { 'project/keys': 'error', 'project/layers': 'error' },
  },
  {
    files: ['src/**'],
    ignores: ['src/kube/**'],
    rules: { 'no-restricted-imports': ['error', { patterns: [{ group: ['@kubernetes/*'] }] }] },
  },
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
