// Puts awkward text into every value that the chart's schema lets be text, and compares the result with a clean render.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { AWKWARD_PIECES, awkwardText } from './awkward-text.ts';
import { CHART } from './charts.ts';

const SCHEMA = JSON.parse(readFileSync(join(CHART, 'values.schema.json'), 'utf8'));
SCHEMA.properties.global = { properties: { imageRegistry: { type: 'string' } } };

/** Neither is meant to come out as it went in: one is made into a name, and the other into clean PEM. */
const REWRITTEN = ['fullnameOverride', 'issuer.caBundle'];

/** The clean text of values that need a certain form. A `*` stands for the part that is replaced. */
const FORMS = [
  [/urls?$/, 'https://example.com/*'],
  [/^webhooks.name$/, '*.example.com'],
  [/^(webhooks.path|secret.mountPath)$/, '/*'],
  [/registry$/i, '*.example.com'],
  [/digest$/, `sha256:${'a'.repeat(64)}`],
  [/ipAddresses$/, '192.0.2.1'],
  [/validity$/, '400d'],
  [/(renewBefore|overlap|settle|grace|targetWait|linger)$/, '77s'],
];

/**
 * Builds values in which every text is set. `textAt(name, part)` gives each one, where `part` is "key" for the key of a
 * free map. Where it gives nothing, the value is left out.
 */
function build(node, textAt, name = '') {
  const schema = SCHEMA.definitions[node.$ref?.split('/').at(-1)] ?? node;
  if (schema.properties) {
    const entries = Object.entries(schema.properties).flatMap(([key, inner]) => {
      const value = build(inner, textAt, name ? `${name}.${key}` : key);
      if (value !== undefined) return [[key, value]];
      return schema.required?.includes(key) && (inner.enum ?? inner.items?.enum) ? [[key, firstChoice(inner)]] : [];
    });
    return entries.length > 0 ? Object.fromEntries(entries) : undefined;
  }
  if (schema.items) {
    const item = build(schema.items, textAt, name);
    return item === undefined ? undefined : [item];
  }
  if (schema.type === 'object') {
    const [key, value] = [textAt(name, 'key'), textAt(name, 'value')];
    return key === undefined ? undefined : { [key]: value };
  }
  return [schema.type].flat().includes('string') ? textAt(name, 'value') : undefined;
}

const firstChoice = (schema) => (schema.items ? [schema.items.enum[0]] : schema.enum[0]);

/** Each place for text: the value's `name`, the `part`, and the `marker` that stands there in the clean render. */
export const TEXT_VALUES = [];
build(SCHEMA, (name, part) => {
  if (REWRITTEN.includes(name)) return;
  const form = FORMS.find(([pattern]) => pattern.test(name))?.[1] ?? '*';
  const marker = form.includes('*') ? `text${TEXT_VALUES.length}x` : form;
  TEXT_VALUES.push({ name, part, marker, clean: form.replace('*', marker) });
});

/** Some values exclude each other. Each mode has the `values` that switch things on, and is `without` some texts. */
export const MODES = {
  'a server of its own': {
    without: /^(service.(selector|targetPort)|issuer|webhooks.url|webhookConfiguration.name|serviceAccount.name)/,
    values: {
      secret: { deleteOnUninstall: true },
      watch: { enabled: true, podMonitor: { enabled: true }, alerts: { enabled: true } },
      webhookConfiguration: { registerAfterReady: true },
      admissionPolicies: { fill: true, guard: true },
      networkPolicy: { enabled: true },
      rbac: { allowListingSecrets: true },
    },
  },
  "a parent's pods": {
    without: /^(webhook\.|webhooks.path|service.additionalNames|image.registry|rotation.ca)/,
    values: { issuer: { type: 'ca' }, networkPolicy: { enabled: true }, rbac: { allowListingSecrets: true } },
  },
  'the example server': {
    without: /^(webhook.image|service.selector|issuer|webhooks.url)/,
    values: { example: { enabled: true }, rbac: { allowListingSecrets: true } },
  },
};

function merged(base, over) {
  if (base?.constructor !== Object || over?.constructor !== Object) return over ?? base;
  return Object.fromEntries(
    Object.keys({ ...base, ...over }).map((key) => [key, merged(own(base, key), own(over, key))]),
  );
}
const own = (object, key) => (Object.hasOwn(object, key) ? object[key] : undefined);

/** Free text that the manual marks "(tpl)". There `{{` is text only when it is written as a template that prints it. */
const TEMPLATES = /^(service.selector|.*urls?)$/;

/** The mode's values, with the `texts` (a Map from places) in place of their markers. */
function valuesWith(mode, texts, expandsTemplates) {
  const textAt = (name, part) => {
    const place = TEXT_VALUES.find((each) => each.name === name && each.part === part);
    if (!place || mode.without.test(name)) return undefined;
    const text = texts.get(place) ?? place.marker;
    const isTemplate = expandsTemplates && part === 'value' && TEMPLATES.test(name);
    return place.clean.replace(place.marker, () => (isTemplate ? text.replace(/\{\{+/g, '{{ "$&" }}') : text));
  };
  return merged(build(SCHEMA, textAt), mode.values);
}

const JSON_FLAG = '--additional-certificate=';

/** The objects as their readers see them, with `change` applied to each text and key. Digests are left out. */
function asRead(value, change, key = '') {
  if (key === 'webhook-certs/digest') return '';
  if (key === 'args' && typeof value === 'string' && value.startsWith(JSON_FLAG))
    return asRead(JSON.parse(value.slice(JSON_FLAG.length).replaceAll('$$', '$')), change);
  if (typeof value === 'string')
    return key.endsWith('.json') ? asRead(JSON.parse(value), change) : change(value, key === 'args');
  if (Array.isArray(value)) return value.map((item) => asRead(item, change, key));
  if (value?.constructor !== Object) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [change(key), asRead(item, change, key)]));
}

function assertCleanButFor(texts, objects, clean) {
  const byMarker = new Map([...texts].map(([{ marker }, text]) => [marker, text]));
  const withTexts = (written, isArgument) =>
    written.replace(/text\d+x/g, (marker) => {
      const text = byMarker.get(marker) ?? marker;
      // In a flag of ours, "$$" is how the kubelet is told to leave a "$" alone.
      return isArgument && written.startsWith('--') ? text.replaceAll('$', () => '$$') : text;
    });
  const [actual, expected] = [asRead(objects, (text) => text), asRead(clean, withTexts)];
  assert.equal(actual.length, expected.length);
  actual.forEach((object, index) => assert.deepEqual(object, expected[index]));
}

/** Whether an error names that value, as we write a path or as Helm's schema check does. */
const names = (error, { name }) =>
  new RegExp(`(?<![\\w.])/?${name.replaceAll('.', '(\\[\\d*\\]|/\\d+)?[./]')}(?![\\w.])`).test(error);

/** Each round has a different text for each place. */
async function rounds(seed, count) {
  const size = TEXT_VALUES.length;
  const everyPiece = AWKWARD_PIECES.join('');
  const random = await fc.sample(fc.uniqueArray(awkwardText, { minLength: size, maxLength: size }), {
    seed,
    numRuns: count,
  });
  // The first is no name, so that the values with a strict form drop out. The second makes keys too long for toYaml.
  const fixed = [(index) => `Bob${index}â\u0080\u0099s <no value>`, (index) => `${index}${everyPiece.repeat(3)}\n`];
  return [...fixed.map((textOf) => TEXT_VALUES.map((_, index) => textOf(index))), ...random];
}

/**
 * `tryWith(values)` gives `{objects}` or `{error}`. Each render has awkward text in every place at once. It must be the
 * clean render but for those texts, or fail and name one of their values, which then stays clean. Returns the places
 * that were `refused`, and those whose text was seen `kept`.
 */
export async function assertTextStaysText(
  tryWith,
  { modes = MODES, seed = 1, count = 3, expandsTemplates = true } = {},
) {
  const [refused, kept] = [new Set(), new Set()];
  for (const [index, mode] of Object.values(modes).entries()) {
    const clean = await tryWith(valuesWith(mode, new Map(), false));
    assert.ok(clean.objects, clean.error);
    const cleanText = JSON.stringify(clean.objects);
    for (const round of await rounds(seed + index, count)) {
      const places = TEXT_VALUES.filter((place) => !refused.has(place) && !mode.without.test(place.name));
      const texts = new Map(places.map((place) => [place, round[TEXT_VALUES.indexOf(place)]]));
      let result;
      while (!(result = await tryWith(valuesWith(mode, texts, expandsTemplates))).objects) {
        const place = [...texts.keys()].find((each) => names(result.error, each));
        assert.ok(place, `This names no value that has awkward text: ${result.error}`);
        refused.add(place);
        texts.delete(place);
      }
      assertCleanButFor(texts, result.objects, clean.objects);
      for (const place of texts.keys()) if (cleanText.includes(place.marker)) kept.add(place);
    }
  }
  return { refused, kept };
}
