import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test, vi } from 'vitest';
import { makeCertificate } from '../../../../test/support/certificate.ts';
import { folderWith } from '../../../../test/support/folder.ts';
import { kubeconfigFor } from '../../../../test/support/kubeconfig.ts';
import { Api, tolerate } from './api.ts';
import { ClusterView } from './cluster-view.ts';
import { networkProbes } from './doctor/probe-workloads.ts';
import { floorPolicy } from './prerequisites.ts';
import { kubernetesSettingsSchema } from './settings.ts';
import { Workloads } from './workloads.ts';

const settings = kubernetesSettingsSchema.parse({ namespace: 'jobs', image: 'restoreproof' });
const context = { owner: { project: 'default', worker: 'fra' }, settings };

/** For the answers that a real API server cannot be made to give. `answer` returns a status, a body and headers. */
async function apiWith(answer) {
  const { key, certificate } = makeCertificate(folderWith(), 'IP:127.0.0.1');

  const calls = [];
  const server = createServer(
    { key: readFileSync(key), cert: readFileSync(certificate) },
    async (request, response) => {
      const { method, url, socket } = request;
      const call = {
        method,
        url,
        port: socket.remotePort,
        closed: once(response, 'close'),
        body: JSON.parse((await text(request)) || 'null'),
      };
      calls.push(call);
      const [status, body, headers] = answer(call, calls.length) ?? [];
      if (!status) return;
      response.writeHead(status, { 'content-type': 'application/json', ...headers });
      response.write(`${JSON.stringify(body)}\n`);
      if (!url.includes('watch=true')) response.end();
    },
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const cluster = {
    server: `https://127.0.0.1:${server.address().port}`,
    'certificate-authority': certificate,
  };
  const api = new Api({ kubeconfig: kubeconfigFor(cluster), namespace: 'jobs' });
  onTestFinished(async () => {
    await api.close();
    server.close().closeAllConnections();
  });
  return { api, calls, workloads: new Workloads(api, context) };
}

const created = ({ body }) => [201, { ...body, metadata: { ...body.metadata, uid: 'the-uid' } }];

test('calls share their connections', async () => {
  const { api, calls } = await apiWith(() => [200, { items: [] }]);
  for (let count = 0; count < 30; count++) await api.list('pods', {});

  expect(new Set(calls.map(({ port }) => port)).size).toBeLessThanOrEqual(2);
});

test('a call that gets no answer ends at its deadline, and the next one works', async () => {
  const { api } = await apiWith(({ url }) => (url === '/silent' ? undefined : [200, 'fine']));

  await expect(api.json('/silent', { deadlineMs: 200 })).rejects.toThrow(/did not answer.*timeout/);
  expect(await api.json('/version')).toBe('fine');
});

test('a 429 is sent again, unless its pause would pass the deadline', async () => {
  const { api } = await apiWith(({ url }, count) =>
    count === 2 ? [200, 'fine'] : [429, {}, { 'retry-after': url === '/busy' ? '600' : '0.05' }],
  );

  expect(await api.json('/version')).toBe('fine');
  await expect(api.json('/busy')).rejects.toMatchObject({ code: 429 });
});

test("a quota's 409 is not taken for an object that exists", async () => {
  const { api } = await apiWith(({ url }) => [409, { reason: url.slice(1) }]);

  expect(await api.json('/AlreadyExists').catch(tolerate('AlreadyExists'))).toBeUndefined();
  await expect(api.json('/Conflict').catch(tolerate('AlreadyExists'))).rejects.toMatchObject({
    reason: 'Conflict',
  });
});

test('a watch that has expired ends with an error, and names no version to resume from', async () => {
  const { api, calls } = await apiWith(() => [
    200,
    { type: 'ERROR', object: { code: 410, message: 'too old' } },
  ]);

  await expect(api.watch('pods', 'a=b', new AbortController().signal).next()).rejects.toThrow('too old');
  expect(calls[0].url).not.toContain('resourceVersion');
});

test('a watch that is left gives up its connection, and a later abort harms nothing', async () => {
  const { api, calls } = await apiWith(() => [200, { type: 'ADDED', object: { kind: 'Pod' } }]);
  const closing = new AbortController();
  const watch = api.watch('pods', 'a=b', closing.signal);

  expect((await watch.next()).value).toEqual({ kind: 'Pod' });
  await watch.return(undefined);
  await calls[0].closed;
  closing.abort();
});

test('a worker is blocked once its view of the cluster is stale, until it is read again', async () => {
  let isUp = true;
  const { api } = await apiWith(({ url }) =>
    isUp ? [200, url === '/version' ? { gitVersion: 'v1.34.0' } : floorPolicy] : [503, { message: 'Away.' }],
  );
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => void vi.useRealTimers());
  const view = new ClusterView(api, 'jobs');
  await view.refresh();

  isUp = false;
  await expect(view.refresh()).rejects.toThrow('Away.');
  expect(view.status()).toEqual({ version: 'v1.34.0' });
  vi.setSystemTime(Date.now() + 46_000);
  expect(view.status().blocked).toBe('Kubernetes has not been read for over 45s. Away.');

  isUp = true;
  await view.refresh();
  expect(view.status().blocked).toBeUndefined();
});

test('the policy is sent first and whole, then a suspended Job, then a resume that names its UID', async () => {
  const { workloads, calls } = await apiWith(created);
  await workloads.create(networkProbes(context).listener);

  expect(calls.map(({ body }) => body)).toMatchObject([
    { kind: 'NetworkPolicy', spec: { ingress: [{ from: [{ podSelector: {} }] }], egress: [] } },
    { kind: 'Job', spec: { suspend: true } },
    [
      { op: 'test', path: '/metadata/uid', value: 'the-uid' },
      { op: 'test', value: 'created' },
      { op: 'replace', value: 'resumed' },
      { op: 'replace', path: '/spec/suspend', value: false },
    ],
  ]);
});

test('a Job is not resumed once the session has ended', async () => {
  const session = new AbortController();
  const { workloads, calls } = await apiWith((call) => {
    if (call.body.kind === 'Job') session.abort();
    return created(call);
  });

  await expect(workloads.create(networkProbes(context).listener, session.signal)).rejects.toThrow();
  expect(calls.map(({ method }) => method)).toEqual(['POST', 'POST']);
});

test('a delete names the UID and never cascades in the foreground', async () => {
  const { api, calls } = await apiWith(() => [404, { reason: 'NotFound' }]);
  await api.delete('jobs', { metadata: { name: 'one', uid: 'the-uid' } });

  expect(calls[0].body).toEqual({ propagationPolicy: 'Background', preconditions: { uid: 'the-uid' } });
});
