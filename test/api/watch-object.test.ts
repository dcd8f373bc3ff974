import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Client } from '../../src/kube/client.ts';
import { loadAccess } from '../../src/kube/config/kubeconfig.ts';
import { Deadline } from '../../src/kube/deadline.ts';
import { watchObject } from '../../src/kube/watch.ts';
import { startApiServer } from '../support/api-server.ts';
import { pathOf, VALIDATING } from '../support/api.ts';
import { until } from '../support/process.ts';

test("a watch stays open although the API server's cache of that kind is behind its other writes", async (t) => {
  // A server of its own, since any other test's configuration would bring that cache up to date.
  const { api, stop } = await startApiServer();
  t.after(stop);
  await api.within().create(VALIDATING, 'quiet');
  await api.within().create('Namespace', 'later');

  const options = { requestTimeout: 60_000, attempts: 1, deadline: new Deadline(Infinity) };
  const client = new Client(loadAccess(api.kubeconfig), options);
  const heard = [];
  const listener = { onChange: () => heard.push('change'), onEnd: () => heard.push('end'), onBroken: assert.fail };
  const done = new AbortController();
  const watching = watchObject(client, pathOf(VALIDATING, '', 'quiet'), listener, done.signal);
  try {
    await until('the watch to open, and to send the object', () => heard.length >= 2);
    await api.within().patch(VALIDATING, 'quiet', { metadata: { labels: { a: 'b' } } });
    await until('the change', () => heard.length >= 3);
    assert.deepEqual(heard.slice(0, 3), ['change', 'change', 'change']);
  } finally {
    done.abort();
    await watching;
    client.transport.close();
  }
});
