// What the server does for every route: the token, errors, health, metrics and the dashboard's files.
import assert from 'node:assert/strict';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { assertProblem, result, serve, storeResult } from '../support/api.js';
import { Sandbox } from '../support/harness.js';

test('the token is private, and differs between installations', async (t) => {
  const sandbox = new Sandbox(t);
  const { token } = await sandbox.serve();
  assert.equal(statSync(join(sandbox.data, 'admin.token')).mode & 0o777, 0o600);
  assert.ok(token.length >= 32);
  assert.notEqual(token, (await serve(t)).token);
});

test('every write needs the whole token', async (t) => {
  const daemon = await serve(t);
  const writes = { runs: { results: [result()] }, jobs: { benchmark: 'sum' }, 'jobs/1/cancel': {} };
  for (const [path, body] of Object.entries(writes)) {
    for (const token of [null, 'wrong', daemon.token.slice(0, -1), `${daemon.token}0`]) {
      const reply = await daemon.request('POST', path, body, token);
      assertProblem(reply, 401, /token/i);
      assert.match(reply.headers.get('www-authenticate'), /^Bearer/);
    }
  }
  assert.deepEqual((await daemon.get('series')).items, []);
  assert.deepEqual((await daemon.get('jobs')).items, []);
});

test('what does not exist is a problem document', async (t) => {
  const daemon = await serve(t);
  const paths = ['runs/9', 'results/9', 'series/9', 'series/9/points', 'jobs/9', 'jobs/9/log'];
  for (const path of [...paths, 'nothing', 'runs/x', `runs/${'9'.repeat(30)}`, '/nothing.js']) {
    assertProblem(await daemon.request('GET', path), 404);
  }
  assertProblem(await daemon.request('DELETE', 'series'), 405);
});

test('health and metrics follow the database', async (t) => {
  const daemon = await serve(t);
  assert.deepEqual(await daemon.get('/healthz'), { status: 'ok' });

  await storeResult(daemon, { variant: 'a"\n' });
  await storeResult(daemon, { variant: 'b' });
  const { headers, body } = await daemon.request('GET', '/metrics', undefined, null);
  assert.match(headers.get('content-type'), /^text\/plain/);
  assert.match(body, /^warptrend_series 2$/m);
  assert.ok(body.endsWith('\n'));
  for (const line of body.split('\n').filter((line) => line && !line.startsWith('#'))) {
    const sample = line.match(/^(warptrend_\w+)(\{(\w+="([^"\\]|\\.)*",?)+\})? [-+.e\d]+$/);
    assert.ok(sample, line);
    assert.ok(body.includes(`# TYPE ${sample[1]} `), line);
  }
});

test('the dashboard is served under a strict policy, and no other file is', async (t) => {
  const daemon = await serve(t);
  const types = {
    '/': 'text/html',
    '/app.js': 'javascript',
    '/vendor/chart.js': 'javascript',
    '/styles/tokens.css': 'text/css',
    '/icon.svg': 'image/svg+xml',
  };
  for (const [path, type] of Object.entries(types)) {
    const { status, headers } = await daemon.request('GET', path, undefined, null);
    assert.equal(status, 200, path);
    assert.ok(headers.get('content-type').includes(type), path);
    assert.match(headers.get('content-security-policy'), /^default-src 'self';/);
  }
  for (const path of ['/admin.token', '/..%2fschema%2fopenapi.json', '/styles/']) {
    assertProblem(await daemon.request('GET', path), 404);
  }
});
