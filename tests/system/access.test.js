// Who may do what, and from where.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync, symlinkSync } from 'node:fs';
import { request } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import { test } from 'node:test';

import { result } from '../support/api.js';
import { eventually, root, Sandbox } from '../support/harness.js';
import { installForAll, needsRoot } from '../support/hosts.js';
import { takeAway } from '../support/hosts.js';
import { makeCertificate } from '../support/receivers.js';
import { inventTuning } from '../support/tunings.js';

const ROLES = ['none', 'read', 'submit', 'run', 'admin'];

function serveWith(box, settings, options) {
  return box.serve(['--config', box.write('site.yaml', settings)], options);
}

function leastRole(method, path, reads) {
  if (path === '/healthz') return 'none';
  if (/\/(tokens|backup|approve|(runs\/.*|benchmarks|projects)\/remove)/.test(path)) return 'admin';
  if (path.endsWith('/token')) return 'read';
  if (method === 'get') return reads === 'private' ? 'read' : 'none';
  if (path.endsWith('/detect')) return 'read';
  return /\/(runs|import)$/.test(path) ? 'submit' : 'run';
}

for (const reads of ['public', 'private']) {
  test(`every route with every role, with ${reads} reads`, async (t) => {
    const daemon = await serveWith(new Sandbox(t), `reads: ${reads}`);
    const tokens = { none: 'a guess' };
    for (const role of ROLES.slice(1))
      tokens[role] = (await daemon.post('tokens', { name: role, role })).token;
    const { paths } = JSON.parse(readFileSync(join(root, 'schema/openapi.json')));
    for (const [path, methods] of Object.entries(paths)) {
      for (const method of Object.keys(methods)) {
        for (const [rank, role] of ROLES.entries()) {
          const reply = await fetch(daemon.url + path.replaceAll(/\{\w+\}/g, '9'), {
            method,
            headers: { authorization: `Bearer ${tokens[role]}` },
            body: method === 'post' ? '[' : undefined,
          });
          await reply.body?.cancel();
          const isAllowed = rank >= ROLES.indexOf(leastRole(method, path, reads));
          const refusal = [401, 403].find((status) => status === reply.status);
          assert.equal(
            refusal,
            isAllowed ? undefined : rank ? 403 : 401,
            `${role}: ${method} ${path}`,
          );
        }
      }
    }
  });
}

test("without a token, a tuning has its axes' values but not the compiler's words", async (t) => {
  const box = new Sandbox(t);
  const daemon = await serveWith(box, 'source: private');
  // The axis and the param have the names of members that are withheld elsewhere.
  inventTuning(box, {
    axes: { error: ['absolute', 'relative'] },
    cases: [{ diff: 'central' }],
    look: ({ error }) => (error === 'absolute' ? { status: 'build-failed', reason: 'a.c:1' } : 5),
  });
  for (const [token, reason] of [
    [null, '(shown with a token)'],
    [daemon.token, 'a.c:1'],
  ]) {
    const read = async (path) => (await daemon.request('GET', path, undefined, token)).body;
    const [best] = (await read('tunings/1')).best;
    assert.deepEqual([best.case, best.configuration], [{ diff: 'central' }, { error: 'relative' }]);
    assert.equal(best.default.reason, reason);
    assert.deepEqual((await read('tunings/1/tried')).items[1], {
      configuration: { error: 'absolute' },
      status: 'build-failed',
      reason,
      value: null,
    });
  }
});

test('a named token is stored hashed, and stops working when revoked', async (t) => {
  const box = new Sandbox(t);
  const daemon = await box.serve();
  const token = (await box.run(['token', 'add', 'ci', '--role', 'submit'])).stdout.trim();
  const submit = async () =>
    (await daemon.request('POST', 'runs', { results: [result()] }, token)).status;
  assert.equal(await submit(), 201);
  assert.equal((await box.run(['token', 'add', 'ci'])).code, 2);
  assert.match((await box.run(['token'])).stdout, /ci +submit/);
  for (const file of ['warptrend.db', 'warptrend.db-wal'])
    assert.ok(!readFileSync(join(box.data, file)).includes(token));
  await box.run(['token', 'revoke', 'ci']);
  assert.equal(await submit(), 401);
  assert.ok(!daemon.child.output.stderr.includes(token));
});

test("another site's page can neither write nor rebind a name", async (t) => {
  const daemon = await serveWith(new Sandbox(t), 'public_url: https://trend.test/\nhosts: [alias]');
  const status = async (method, path, headers) => {
    const [reply] = await once(
      request(`${daemon.url}/api/v1/${path}`, { method, headers }).end(),
      'response',
    );
    assert.equal(reply.resume().headers['access-control-allow-origin'], undefined);
    return reply.statusCode;
  };
  const hosts = {
    'other.test:80': 403,
    'localhost.other.test': 403,
    '127.0.0.1.other.test': 403,
    'TREND.test': 200,
    'alias:1': 200,
    '[::1]:2': 200,
  };
  for (const [host, expected] of Object.entries(hosts))
    assert.equal(await status('GET', 'series', { host }), expected, host);
  const authorization = `Bearer ${daemon.token}`;
  const origins = {
    'https://other.test': 403,
    null: 403,
    'https://trend.test': 404,
    [daemon.url]: 404,
  };
  for (const [origin, expected] of Object.entries(origins)) {
    assert.equal(
      await status('POST', 'jobs/1/cancel', { origin, authorization }),
      expected,
      origin,
    );
  }
});

test('TLS', async (t) => {
  const box = new Sandbox(t);
  const { certificate } = makeCertificate(box.dir);
  const daemon = await serveWith(box, 'tls: {certificate: certificate.pem, key: key.pem}');
  assert.match(daemon.url, /^https:/);
  const list = async (env) =>
    (await box.run(['regressions', '--server', daemon.url], { env })).code;
  assert.deepEqual([await list({ WARPTREND_CA_FILE: certificate }), await list({})], [0, 6]);
  await daemon.stop();
  await assert.rejects(serveWith(box, 'tls: {certificate: key.pem, key: key.pem}'), /a pair/);
});

test('clients that never finish a request starve nobody', async (t) => {
  const daemon = await new Sandbox(t).serve();
  for (let i = 0; i < 850; i++) {
    const socket = connect(new URL(daemon.url).port, '127.0.0.1').on('error', () => {});
    t.after(() => socket.destroy());
    await once(socket, 'connect');
    socket.write(i % 2 ? 'GET / HTTP/1.1\r\nX: ' : '');
  }
  const health = await eventually(() => daemon.get('/healthz').catch(() => null), 'an answer', 10);
  assert.equal(health.status, 'ok');
});

test('measured code can run as a user who cannot read the data', { skip: needsRoot }, async (t) => {
  const box = new Sandbox(t);
  installForAll(box);
  const env = { WARPTREND_SECRET_HOOK: 'hush' };
  const daemon = await serveWith(box, 'run_as: nobody\nfiles: files', { env });
  const finish = async (body) => daemon.job((await daemon.post('jobs', body)).id);
  const exec = (command) => finish({ kind: 'exec', source: { files: { a: '' } }, command });

  const measured = await finish({
    benchmark: 'sum',
    params: { n: 99 },
    variants: ['simd'],
    max_time: 0.01,
  });
  assert.equal(measured.result.results[0].status, 'ok', measured.error);

  const secret = join(box.data, 'admin.token');
  const { id } = await exec({
    run: `exec >&2; id -un; env; cat ${secret} /proc/$PPID/environ; kill -0 $PPID`,
  });
  const log = JSON.stringify(await daemon.get(`jobs/${id}/log`));
  assert.match(log, /nobody[^]*Permission denied[^]*Permission denied[^]*not permitted/);
  assert.ok(!log.includes('hush'));

  // Nor does the daemon read it for them.
  const linked = await exec({
    run: `ln -s ${secret} out`,
    result_file: 'out',
    pattern: '(?<value>\\d+)',
    unit: 'ns',
  });
  assert.match(linked.error, /did not write/);
  symlinkSync(secret, join(box.dir, 'token.c'));
  assert.equal(
    (await daemon.request('POST', 'jobs', { benchmark: join(box.dir, 'token.c') })).status,
    400,
  );
});

test('where the kernel cannot confine, only the admin has code run', async (t) => {
  const box = new Sandbox(t);
  takeAway(box, 'namespaces,landlock');
  const daemon = await box.serve();
  const { token } = await daemon.post('tokens', { name: 'agent', role: 'run' });
  const job = { kind: 'exec', source: { files: {} }, command: { run: 'true' } };
  assert.equal((await daemon.job((await daemon.post('jobs', job)).id)).state, 'done');
  const paths = 'jobs jobs/1/rerun campaigns campaigns/c/attempts campaigns/c/report watches';
  for (const path of paths.split(' ')) {
    const { status, body } = await daemon.request('POST', path, job, token);
    assert.equal(status, 403, path);
    assert.match(body.detail, /admin alone, because the kernel cannot confine/);
  }
  assert.equal((await daemon.request('POST', 'runs', { results: [result()] }, token)).status, 201);
});
