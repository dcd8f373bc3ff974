import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { CHART, CONFIG_MAP_RULES, HELMS, ofKind, parentChart, podOf, render, renderError } from '../support/charts.ts';
import { ROOT, VERSION } from '../support/process.ts';
import { chartOf, identity, runsOf } from './support.ts';

const NEEDED = { service: { name: 'hook' }, secret: { name: 'pair' }, targets: { validatingWebhooks: ['theirs'] } };
const SERVER = { webhook: { image: 'server' }, webhooks: [{ name: 'a.example.com', rules: CONFIG_MAP_RULES }] };
const call = (template, values) => `include "webhook-certs.${template}" (dict "context" $ "values" ${values})`;

/** It has one include for each item of its value `passed`. They are JSON texts, so that Helm leaves their nulls. */
const PARENT = chartOf({
  dependencies: { certs: CHART },
  template: `{{- range .Values.passed }}
{{ ${call('resources', '(fromYaml .)')} }}
---
apiVersion: v1
kind: Proof
metadata: {name: {{ ${call('secretName', '(fromYaml .)')} | quote }}}
volumes: {{ ${call('volume', '(fromYaml .)')} | nindent 2 }}
{{- end }}`,
});
const passing = (...items) => ({
  passed: items.map((item) => (typeof item === 'string' ? item : JSON.stringify(item))),
});
const include = (passed, own = {}, helm = 'helm4') => render([passing(passed), own], { chart: PARENT, helm });
const cronJobPod = (objects) => podOf(ofKind(objects, 'CronJob')[0]).spec;

function assertApart(objects) {
  assert.equal(new Set(objects.map(identity)).size, objects.length);
  const selects = (selector, { metadata }) => Object.entries(selector).every(([k, v]) => metadata.labels[k] === v);
  const deployments = ofKind(objects, 'Deployment');
  for (const { spec } of deployments)
    assert.equal(deployments.filter((each) => selects(spec.selector.matchLabels, podOf(each))).length, 1);
}

for (const helm of HELMS) {
  describe(helm, { concurrency: 2 }, () => {
    test("the example follows its own overrides, with no value of the dependency's", async () => {
      const chart = parentChart('examples/parent-chart');
      const tolerations = [{ operator: 'Exists' }];
      for (const [values, name, namespace] of [
        [{ nameOverride: 'short' }, 'demo-short', 'hooks'],
        [{ fullnameOverride: 'full', namespaceOverride: 'other' }, 'full', 'other'],
      ]) {
        const objects = await render({ ...values, tolerations }, { helm, chart });
        assert.deepEqual(new Set(objects.map(({ metadata }) => metadata.namespace)), new Set([undefined, namespace]));
        assert.partialDeepStrictEqual(cronJobPod(objects), { tolerations });
        assert.partialDeepStrictEqual(runsOf(objects)[0], [
          `--namespace=${namespace}`,
          `--secret=${name}-webhook-tls`,
          `--service=${name}-webhook`,
          `--validating-webhook=${name}`,
        ]);
        assert.deepEqual(ofKind(objects, 'ValidatingWebhookConfiguration')[0].webhooks[0].clientConfig, {
          service: { name: `${name}-webhook`, namespace, port: 443, path: '/validate' },
        });
        const { volumes, containers } = podOf(ofKind(objects, 'Deployment')[0]).spec;
        assert.deepEqual(volumes, [
          { name: containers[0].volumeMounts[0].name, secret: { secretName: `${name}-webhook-tls` } },
        ]);
      }
    });

    test('two includes of one parent, and the dependency itself, share no name, selector or volume', async () => {
      const each = (name) => ({ ...SERVER, secret: { name }, watch: { enabled: true } });
      const objects = await render([passing(each('a'), each('b')), { certs: each('c') }], { helm, chart: PARENT });
      assertApart(objects);
      assert.equal(ofKind(objects, 'Deployment').length, 6);
      assert.equal(new Set(ofKind(objects, 'Proof').map(({ volumes }) => volumes[0].name)).size, 2);
    });

    test('nor do two aliases of one parent in an umbrella, with every name left to us', async () => {
      const chart = chartOf({ name: 'umbrella', dependencies: { one: PARENT, two: PARENT } });
      const values = passing({ ...SERVER, watch: { enabled: true } });
      const objects = await render({ one: values, two: values }, { helm, chart });
      assertApart(objects);
      assert.equal(ofKind(objects, 'Deployment').length, 4);
    });

    test('a dependency is found when it is nested', async () => {
      const template = `{{ ${call('resources', '.Values.passed')} }}`;
      const chart = chartOf({
        name: 'top',
        dependencies: { middle: chartOf({ dependencies: { x: CHART } }) },
        template,
      });
      assert.equal(ofKind(await render({ passed: NEEDED }, { helm, chart }), 'CronJob').length, 1);
    });

    test("passed values go over the dependency's, null is unset, and no text is a template", async () => {
      const passed = {
        ...NEEDED,
        targets: { validatingWebhooks: ['', 'theirs', null], crds: [''], mutatingWebhooks: null },
        watch: null,
        tolerations: null,
        jobs: { backoffLimit: 0, timeoutSeconds: null, resources: { limits: { cpu: null } } },
        reload: { probe: false },
        env: [{ name: 'A', value: null }],
        rotation: { ca: '{{ fail "twice" }}' },
      };
      const own = {
        library: true,
        tolerations: [{ operator: 'Exists' }],
        targets: { mutatingWebhooks: ['{{ .Release.Name }}'], crds: ['replaced'] },
      };
      const objects = await include(passed, { certs: own }, helm);
      assert.deepEqual(
        runsOf(objects)[0].filter((arg) => /webhook=|crd|token|probe|timeout/.test(arg)),
        [
          '--ca-rotation-token={{ fail "twice" }}',
          '--mutating-webhook=demo',
          '--no-probe-pods',
          '--timeout=240s',
          '--validating-webhook=theirs',
        ],
      );
      const { tolerations, containers } = cronJobPod(objects);
      assert.deepEqual(
        [tolerations, containers[0].env, containers[0].resources.limits, ofKind(objects, 'Job')[0].spec.backoffLimit],
        [own.tolerations, [{ name: 'A' }], { memory: '192Mi' }, 0],
      );
    });
  });
}

test('a release that moves to the include keeps the names and selectors that requests pass through', async () => {
  const serving = (objects) =>
    objects
      .filter(({ metadata }) => metadata.labels?.['app.kubernetes.io/component'] === 'webhook')
      .map((object) => [identity(object), object.spec?.selector, podOf(object)?.spec.volumes[0].secret]);
  const before = serving(await render({ certs: SERVER }, { chart: PARENT }));
  assert.equal(before.length, 4);
  assert.deepEqual(serving(await include(SERVER)), before);
});

test('a registered configuration keeps its name when the Secret is renamed', async () => {
  const registered = async (name) => {
    const values = { ...SERVER, fullnameOverride: name, webhookConfiguration: { registerAfterReady: true } };
    return JSON.parse(ofKind(await include(values), 'ConfigMap')[0].data['local.json'])[0].metadata.name;
  };
  assert.equal(await registered('one'), await registered('two'));
});

test("the user's mirror wins over the image that a parent passes", async () => {
  const image = { registry: 'parent.example.com', repository: 'theirs', digest: `sha256:${'a'.repeat(64)}` };
  const passed = { ...NEEDED, image, imagePullSecrets: [{ name: 'parent' }] };
  const pinned = `theirs:${VERSION}@${image.digest}`;
  for (const [own, expected, secrets] of [
    [{}, `parent.example.com/${pinned}`, 'parent'],
    [{ global: { imageRegistry: 'all', imagePullSecrets: ['user'] } }, `all/${pinned}`, 'parent,user'],
    [{ certs: { image: { registry: 'mirror', repository: 'copy', tag: 'v2' } } }, 'mirror/copy:v2', 'parent'],
  ]) {
    const { containers, imagePullSecrets } = cronJobPod(await include(passed, own));
    assert.deepEqual([containers[0].image, imagePullSecrets.map(({ name }) => name).join()], [expected, secrets]);
  }
});

test('nothing is rendered unasked, or when the include is switched off', async () => {
  for (const certs of [{}, { ...NEEDED, library: true }, { enabled: false }])
    assert.equal((await render({ certs }, { chart: PARENT })).length, 0);
  assert.deepEqual(ofKind(await include({ ...NEEDED, enabled: false }), 'CronJob'), []);
});

test('a parent may call the same include again for a checksum, and copy its context afterwards', async () => {
  const resources = call('resources', '.Values.passed');
  const template = `{{ ${resources} }}# {{ ${resources} | sha256sum }} {{ deepCopy $ | len }}`;
  const chart = chartOf({ dependencies: { certs: CHART }, template });
  assert.equal(ofKind(await render({ passed: NEEDED }, { chart }), 'CronJob').length, 1);
});

describe('a wrong include fails the render, with the cause and the fix', { concurrency: 2 }, () => {
  const withHook = (more) => ({ webhooks: [{ ...SERVER.webhooks[0], ...more }] });
  for (const [index, [values, expected]] of [
    [passing({ tolerationz: null }), /tolerationz is unknown. The keys at that level are .*tolerations/],
    [passing({ targets: { validatingWebhook: [] } }), /targets.validatingWebhook is unknown/],
    [passing({ targets: 'a' }), /targets has the type string: give object/],
    [passing({ targets: { crds: 'a' } }), /targets.crds has the type string: give array/],
    [passing({ podLabels: { version: 1.5 } }), /podLabels.version has the type number: give string, by quoting it/],
    [passing({ service: { port: 70000 } }), /service.port must be at most 65535/],
    [passing({ jobs: { backoffLimit: -1 } }), /jobs.backoffLimit must be at least 0/],
    [passing({ issuer: { type: 'acme' } }), /issuer.type must be one of own, ca, provided, static/],
    [passing({ secret: { mountPath: 'certs' } }), /secret.mountPath must match \^\//],
    [passing({ image: { repository: '' } }), /image.repository must not be empty/],
    [passing(withHook({ rules: [] })), /webhooks\[0\].rules must not be empty/],
    [passing(withHook({ name: null })), /webhooks\[0\] needs name/],
    [passing('service: {name: a\nsecret: b'), /values of the include are not valid YAML: .*line/],
    [
      passing({ ...NEEDED, service: { name: '{{ .Release.Name }}' } }),
      /service.name "{{ .Release.Name }}" is not valid/,
    ],
    [passing({ ...NEEDED, targets: { crds: [''] } }), /nothing would get the caBundle/],
    [{ certs: { library: false } }, /nothing would get the caBundle/],
    [passing(NEEDED, { ...NEEDED, service: { name: 'b' } }), /two includes render for Secret hooks\/pair/],
    [{ ...passing(NEEDED), certs: NEEDED }, /itself render for Secret hooks\/pair. Set certs.library=true/],
    [{ ...passing(NEEDED), certs: { ...NEEDED, secret: { name: 'old' } } }, /itself render for target theirs/],
  ].entries()) {
    const helm = HELMS[index % 2];
    test(expected.source, async () => assert.match(await renderError(values, { chart: PARENT, helm }), expected));
  }

  for (const [action, expected] of [
    ['include "webhook-certs.resources" .', /resources takes \(dict "context" \$ "values"/],
    ['include "webhook-certs.resources" (dict "context" .Values)', /the context is not your chart's own/],
    ['include "webhook-certs.resources" (dict "context" $ "value" dict)', /the argument "value" is unknown/],
    [call('resources', '"a: b"'), /are a string. Pass a map; fromYaml/],
    ['include "webhook-certs.volume" .Subcharts.certs', /acts as a library. Give webhook-certs.volume the same dict/],
  ]) {
    test(expected.source, async () => {
      const chart = chartOf({ dependencies: { certs: CHART }, template: `{{ ${action} }}` });
      assert.match(await renderError({}, { chart }), expected);
    });
  }

  test("a dependency that its condition has switched off is not replaced by another parent's", async () => {
    const chart = chartOf({ name: 'umbrella', dependencies: { one: PARENT, two: PARENT } });
    assert.match(
      await renderError({ one: { ...passing(NEEDED), certs: { enabled: false } } }, { chart }),
      /chart one has no webhook-certs dependency.*under the same condition/,
    );
  });
});

test("the guide's option renders either the include, or a Secret and its caBundle", async () => {
  const [, template] = /^### As an option of your chart.*?```text\n(.*?)```/ms.exec(
    readFileSync(join(ROOT, 'docs/guide.md'), 'utf8'),
  );
  const chart = parentChart('test/fixtures/switching');
  writeFileSync(join(chart, 'templates', 'webhook.yaml'), template);
  for (const useWebhookCerts of [true, false]) {
    const objects = await render({ useWebhookCerts }, { chart });
    const [{ webhooks }] = ofKind(objects, 'ValidatingWebhookConfiguration');
    const has = (kind) => ofKind(objects, kind).length > 0;
    assert.deepEqual(
      [has('CronJob'), has('Secret'), 'caBundle' in webhooks[0].clientConfig],
      [useWebhookCerts, !useWebhookCerts, !useWebhookCerts],
    );
  }
});
