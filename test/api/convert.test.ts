// kubectl is the judge of what a manifest means: it reads each input, and each output, with Kubernetes' own reader.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { certificate, configuration, convert, INJECT, isOurs, issuer, toYaml } from '../support/convert.ts';
import { run } from '../support/process.ts';

/** Numbers stay as kubectl printed them, so that a large one cannot be rounded unseen. */
async function asKubectlReads(input) {
  const { stdout } = await run('kubectl', ['patch', '--local', '-f', '-', '--type=merge', '-p', '{}', '-o', 'json'], {
    input,
  });
  const exactly = (_key, value, { source }) => (typeof value === 'number' ? { number: source } : value);
  return stdout.split(/(?<=^\}\n)/m).map((json) => JSON.parse(json, exactly));
}

async function assertSameMeaning(input) {
  const [before, { stdout }] = await Promise.all([asKubectlReads(input), convert(input)]);
  const expected = before.filter(({ apiVersion }) => apiVersion !== 'cert-manager.io/v1');
  const targets = expected.filter(({ webhooks }) => webhooks);
  assert.ok(targets.length > 0 && expected.length < before.length);
  for (const { metadata, webhooks } of targets) {
    delete metadata.annotations['cert-manager.io/inject-ca-from'];
    if (Object.keys(metadata.annotations).length === 0) delete metadata.annotations;
    for (const { clientConfig } of webhooks) delete clientConfig.caBundle;
  }
  const after = await asKubectlReads(stdout);
  assert.deepEqual(
    after.filter((object) => !isOurs(object)),
    expected,
  );
  assert.ok(JSON.stringify(after.filter(isOurs)).includes('--validating-webhook=checks'));
  return stdout;
}

const CERTIFICATES = `${toYaml(issuer(), certificate())}---\n`;
const HEAD = 'apiVersion: admissionregistration.k8s.io/v1\nkind: ValidatingWebhookConfiguration\n';
const ANNOTATION = 'cert-manager.io/inject-ca-from: hooks/serving';
const SERVICE = 'service: {name: hook, namespace: hooks}';

const SCALARS = `odd:
  words: [on, Off, y, No, ~, null, "on", !!str yes, =, <<]
  numbers: [0755, 0o17, 089, 0x1F, 0b11, 1_000, 1e3, 1.0, +.5, 9007199254740993, 18446744073709551615, "0755"]
  minutes: 1:30
  times: [2001-12-14, '2001-12-14t21:59:43.10-05:00']
  time: 2001-12-14 21:59:43.10 -5
  on: 1
  0755: a key
  twice: first
  twice: second
  empty:
  flowEmpty: {a: , b: ""}
  binary: !!binary aGk=
  escapes: "\\e\\L\\N\\x41\\U0001F600 é☃"
  literal: |+
    ---
    ...
    # no comment

  folded: >-
    one
      two

    three
  lax: [ "Go allows
 this",
]
  comment: "a"# and this
`;

const BLOCK = `${HEAD}metadata:
  name: checks # a comment
  annotations:
    text: |
      ends here
    ${ANNOTATION}
      # not a part of the text
webhooks:
- clientConfig:
    caBundle: |
      Cg==
    ${SERVICE}
  name: a.example.com
- name: b.example.com
  clientConfig:
    ${SERVICE}
    "caBundle":
${SCALARS}`;

const BYSTANDER = `# Untouched\napiVersion: v1\nkind:   ConfigMap\nmetadata: {name: bystander}\n${SCALARS}`;
const PLAIN = `${CERTIFICATES}${BLOCK}--- # a separator's comment\n${BYSTANDER}`;

const placeholder = { service: { name: 'hook', namespace: 'hooks' }, caBundle: 'Cg==' };
const OBJECTS = [
  issuer(),
  certificate(),
  configuration({ ...INJECT, note: '/ \\/ 😀 \u2028 \u0085 \x7f' }, [placeholder]),
];
const BULK = {
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name: 'bulk' },
  data: { text: `- é}]\n${'x'.repeat(99)}\n`.repeat(42_000) },
};
const list = (items) => ({ apiVersion: 'v1', kind: 'List', items });
const asPythonWrites = (json) =>
  json.replace(/[^\0-~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
const utf16 = (text) => Buffer.from(`\ufeff${text}`, 'utf16le');
const indented = (text) => text.replace(/^(?=.)/gm, '  ').replace(' ', '-');

const INPUTS = {
  'CRLF line ends': PLAIN.replaceAll('\n', '\r\n'),
  'a byte order mark': `\ufeff${PLAIN}`,
  'UTF-16': utf16(PLAIN),
  'UTF-16, big-endian': utf16(PLAIN).swap16(),
  'empty documents, end markers, and no last newline': `---\n---\n# nothing\n---\n${BLOCK}...\n---\n${CERTIFICATES}${BYSTANDER}last: |\n  line`,
  'flow style': `${CERTIFICATES}${HEAD}metadata: {annotations: {${ANNOTATION}, a: b}, name: checks}
webhooks: [{clientConfig: {caBundle: Cg==, ${SERVICE}}}, {clientConfig: {${SERVICE}, url: , # a comment }
  caBundle: "", }}]\n`,
  'tabs between tokens': `${CERTIFICATES}${HEAD}metadata:\t{name: checks,\tannotations:\t{${ANNOTATION}, a: "b\t[c"}}
webhooks:\t&all [{clientConfig: {${SERVICE}}}]\nkept: [1,\t"\t", \t[]]\n`,
  'thousands of lines that are indented too little': `${CERTIFICATES}${BLOCK}long:
  double: "${'a \\" line of some length, with a \' in it\n\n'.repeat(3000)}"
  single: '${"a \" line of some length, with a '' in it\n".repeat(3000)}'
  brackets: [
${'{a: "]", it\'s: [b]}, # a comment ]\n'.repeat(3000)}]
  after: the end\n`,
  'anchors and merge keys': `${CERTIFICATES}${HEAD}metadata:
  name: checks
  labels: &labels
    ${ANNOTATION}
  annotations: {<<: *labels, a: b}
webhooks:
  - &first
    name: a.example.com
    clientConfig: &config
      caBundle: &bundle Cg==
      ${SERVICE}
  - <<: *first
    name: b.example.com
  - clientConfig: {service: {name: overridden}, <<: [*config, {caBundle: other, url: ""}]}
kept: [*config, *bundle]
${SCALARS}`,
  'repeated keys': `${CERTIFICATES}${HEAD}metadata:
  name: checks
  annotations: {hidden: by the next}
  annotations:
    cert-manager.io/inject-ca-from: hooks/other
    ${ANNOTATION}
webhooks:
  - clientConfig:
      caBundle: first
      ? caBundle
      : second
      ${SERVICE}\n`,
  'a List': `apiVersion: v1\nkind: List\nitems:\n${[toYaml(issuer()), BLOCK, BYSTANDER, toYaml(certificate())].map(indented).join('')}`,
  'a List that is left empty': `${toYaml(list([issuer(), certificate()]))}---\n${BLOCK}`,
  'a List that is large enough to be taken apart': toYaml({
    ...list([...OBJECTS.slice(0, 2), configuration(), BULK]),
    metadata: {},
  }),
  'such a List in JSON': JSON.stringify({ metadata: {}, ...list([BULK, ...OBJECTS]) }, undefined, 1),
  'a List in JSON, with tabs': JSON.stringify(list(OBJECTS), undefined, '\t'),
  'JSON objects in a row': OBJECTS.map((object) => JSON.stringify(object)).join(''),
  "JSON with Python's and PHP's escapes": OBJECTS.map((object) =>
    asPythonWrites(JSON.stringify(object, undefined, 2)).replaceAll('.io/', '.io\\/'),
  ).join('\n'),
};

describe('every other object and field keeps its meaning', { concurrency: 2 }, () => {
  test('in block style, where all else also keeps its bytes', async () => {
    const output = await assertSameMeaning(PLAIN);
    assert.ok(output.includes(BYSTANDER));
    assert.ok(output.includes('  name: checks # a comment\n'));
  });

  for (const [name, input] of Object.entries(INPUTS)) test(`with ${name}`, () => assertSameMeaning(input));
});
