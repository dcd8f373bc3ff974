// A mutating webhook on loopback, as a cost or audit tool runs one.
import { createServer } from 'node:https';
import { json } from 'node:stream/consumers';
import { listenOnLoopback } from './api-server.ts';
import { MUTATING, pathOf } from './api.ts';
import { makeCa, makeLeaf } from './pki.ts';
import { until } from './process.ts';

function patchFor({ uid, kind, object: { metadata } }) {
  const patch = [{ op: 'add', path: '/metadata/labels', value: { ...metadata.labels, stamped: 'yes' } }];
  // The guard takes any annotation of an account for a cloud identity.
  if (kind.kind !== 'ServiceAccount')
    patch.push({ op: 'add', path: '/metadata/annotations', value: { ...metadata.annotations, 'last-write': uid } });
  return patch;
}

/** It adds a label to each object that is written, and gives it an annotation that differs with each write. */
export async function startStampingWebhook(t, api, namespace) {
  const ca = await makeCa();
  const server = createServer(await makeLeaf(ca, ['127.0.0.1']), async (request, response) => {
    const { apiVersion, kind, request: review } = await json(request);
    const patch = btoa(JSON.stringify(patchFor(review)));
    const answer = { uid: review.uid, allowed: true, patchType: 'JSONPatch', patch };
    response.writeHead(200, { 'Content-Type': 'application/json', Connection: 'close' });
    response.end(JSON.stringify({ apiVersion, kind, response: answer }));
  });
  const webhook = {
    name: 'stamp.example.com',
    clientConfig: { url: `https://127.0.0.1:${await listenOnLoopback(server)}/`, caBundle: btoa(ca.cert) },
    rules: [{ apiGroups: ['*'], apiVersions: ['*'], resources: ['*'], operations: ['CREATE', 'UPDATE'] }],
    matchConditions: [{ name: 'is-stored', expression: 'request.resource.group != "authorization.k8s.io"' }],
    failurePolicy: 'Ignore',
    sideEffects: 'None',
    admissionReviewVersions: ['v1'],
  };
  await api.within().create(MUTATING, 'stamp', { webhooks: [webhook] });
  t.after(() =>
    api
      .within()
      .delete(MUTATING, 'stamp')
      .finally(() => server.close()),
  );
  await until('the webhook', async () => {
    const { metadata } = await api.must('POST', `${pathOf('ConfigMap', namespace)}?dryRun=All`, {
      metadata: { name: 'a' },
    });
    return metadata.labels?.stamped;
  });
}
