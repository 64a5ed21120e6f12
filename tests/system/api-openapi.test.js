// Keeps schema/openapi.json true: to the route table, and to what the daemon really answers.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import Ajv from 'ajv/dist/2020.js';
import addFormats from 'ajv-formats';
import { result } from '../support/api.js';
import { root, Sandbox } from '../support/harness.js';
import { printing } from '../support/programs.js';
import { httpReceiver } from '../support/receivers.js';
import { tuneJob } from '../support/tunings.js';
import { Watched } from '../support/watched.js';

const description = JSON.parse(readFileSync(join(root, 'schema/openapi.json'), 'utf8'));

const operations = Object.entries(description.paths).flatMap(([path, methods]) =>
  Object.keys(methods).map((method) => `${method.toUpperCase()} ${path}`),
);

const ajv = addFormats(new Ajv({ allErrors: true, strictTypes: false }));
ajv.addVocabulary(Object.keys(description));
ajv.addSchema(description, 'openapi');

/** `keys` lead to a schema in the description. */
function assertMatches(keys, value) {
  const pointer = keys.map((key) => encodeURIComponent(`${key}`.replaceAll('/', '~1'))).join('/');
  const validate = ajv.getSchema(`openapi#/${pointer}`);
  assert.ok(validate, `${keys.join(' ')} is not described`);
  assert.ok(validate(value), `${keys.join(' ')}: ${ajv.errorsText(validate.errors)}`);
}

/** Makes a request, and holds both it and its reply to the description. */
async function exchange(daemon, operation, { id, attempt, body, query = '', status = 200 }) {
  const [method, path] = operation.split(' ');
  const address = path.replace('{id}', id).replace('{attempt}', attempt) + query;
  const reply = await daemon.request(method, address, body);
  assert.equal(reply.status, status, `${operation}: ${JSON.stringify(reply.body)}`);

  const described = ['paths', path, method.toLowerCase()];
  if (typeof body === 'object') {
    assertMatches([...described, 'requestBody', 'content', 'application/json', 'schema'], body);
  }
  const response =
    status < 400 ? [...described, 'responses', status] : ['components', 'responses', 'Problem'];
  const [type] = reply.headers.get('content-type').split(';');
  assertMatches([...response, 'content', type, 'schema'], reply.body);
  return reply.body;
}

async function exerciseCampaigns(daemon, call) {
  const queue = async (operation, body) => {
    const { id } = await call(operation, { id: 'c', body, status: 202 });
    return (await daemon.job(id)).result;
  };
  const source = (time, answer = 0) => ({
    files: { 'run.sh': printing({ v: time }), 'test.sh': `exit ${answer}` },
  });
  const command = { run: 'sh run.sh', test: 'sh test.sh' };
  const sides = { a: { source: source(2), command }, b: { source: source(1), command } };
  const compared = await queue('POST /api/v1/jobs', { kind: 'compare', ...sides });
  assertMatches(['components', 'schemas', 'Comparison'], compared);
  const traced = { kind: 'exec', ...sides.a, command: { ...command, trace: true } };
  const { results } = await queue('POST /api/v1/jobs', traced);
  await call('GET /api/v1/results/{id}', { id: results[0].id });
  await call('GET /api/v1/results/{id}/timeline', { id: results[0].id });

  await queue('POST /api/v1/campaigns', { name: 'c', ...sides.a, editable: ['*.sh'] });
  const proposal = { source: source(1, 1), message: 'inexact', trade_off: 'near enough' };
  await queue('POST /api/v1/campaigns/{id}/attempts', proposal);
  const writes = {
    'attempts/{attempt}/approve': {},
    'attempts/{attempt}/review': { verdict: 'pass' },
    notes: { text: 'noted' },
    extend: { attempts: 1 },
  };
  for (const [action, body] of Object.entries(writes)) {
    await call(`POST /api/v1/campaigns/{id}/${action}`, { id: 'c', attempt: 1, body });
  }
  await queue('POST /api/v1/campaigns/{id}/report', {});
  for (const operation of operations.filter((name) => name.startsWith('GET /api/v1/campaigns/'))) {
    await call(operation, { id: 'c', attempt: 'best' });
  }
}

async function exerciseTunings(daemon, call) {
  const job = await call('POST /api/v1/jobs', { body: tuneJob(), status: 202 });
  const { result } = await daemon.job(job.id);
  assert.deepEqual(await call('GET /api/v1/tunings/{id}', result), result);
  for (const [query, expected] of Object.entries({
    [`?job=${job.id}&project=default&benchmark=twice`]: [result],
    [`?job=${job.id + 1}`]: [],
    '?project=other': [],
    '?benchmark=other': [],
  })) {
    assert.deepEqual((await call('GET /api/v1/tunings', { query })).items, expected, query);
  }
  const { id } = result;
  const { items, allowed } = await call('GET /api/v1/tunings/{id}/tried', { id, query: '?case=0' });
  assert.deepEqual([items[0].configuration, items.length], [{ TILE: 4, step: 2 }, 5]);
  assert.equal(allowed, '101111');
  await call('GET /api/v1/tunings/{id}/tried', { id, query: '?case=1', status: 400 });
  for (const part of ['tried', 'table', 'table.h']) {
    await call(`GET /api/v1/tunings/{id}/${part}`, { id });
    await call(`GET /api/v1/tunings/{id}/${part}`, { id: id + 1, status: 404 });
  }
  const plan = await call('POST /api/v1/benchmarks/remove', { body: { benchmark: 'twice' } });
  assert.equal(plan.tunings, 1);
}

async function exerciseAlerts(daemon, repo, call) {
  const night = async () => {
    const body = { kind: 'watch', watch: 'w' };
    await daemon.job((await call('POST /api/v1/jobs', { body, status: 202 })).id);
  };
  repo.commit({ a: 1 });
  await call('POST /api/v1/watches', { body: { name: 'w', repository: repo.path, repeat: 1 } });
  await night();
  repo.commit({ a: 2 });
  await night();
  const [{ id, worst }] = (await call('GET /api/v1/regressions')).items;
  await call('GET /api/v1/regressions/{id}', { id });
  await call('POST /api/v1/regressions/{id}/state', { id, body: { state: 'acknowledged' } });
  await call('POST /api/v1/series/{id}/mute', { id: worst.series, body: { until: '2030-01-01' } });
  await call('POST /api/v1/regressions/{id}/mute', { id, body: {} });
  await call('GET /api/v1/results/{id}/previous', { id: worst.result });
  await call('POST /api/v1/results/{id}/exclude', { id: worst.result, body: { reason: 'fan' } });
  await call('POST /api/v1/benchmarks/rename', { body: { project: 'w', from: 'a', to: 'b' } });
  const note = await call('POST /api/v1/annotations', { body: { text: 'x' }, status: 201 });
  await call('POST /api/v1/annotations/{id}/remove', { id: note.id });
  await call('POST /api/v1/detect', { body: { csv: 'value\n1\n' } });
  await call('GET /api/v1/watches/{id}', { id: 'w' });
  await call('GET /api/v1/pull-requests', {});
  await call('POST /api/v1/watches/{id}/remove', { id: 'w' });
  const message = await call('POST /api/v1/channels/test', { body: {}, status: 202 });
  await call('GET /api/v1/messages/{id}', { id: message.id });
  await call('POST /api/v1/messages/{id}/resend', { id: message.id, body: {}, status: 202 });
  await call('POST /api/v1/messages/{id}/dismiss', { id: message.id, body: { channel: 'hook' } });
  await call('POST /api/v1/messages/resend', { body: {}, status: 202 });
  await call('POST /api/v1/messages/dismiss', { body: {} });
}

test('the description has the routes of the route table, and no others', () => {
  const table = readFileSync(join(root, 'daemon/api/routes.c'), 'utf8');
  const routes = [...table.matchAll(/\{\s*"([A-Z]+)",\s*"(\/[^"]*)"/g)].map(
    ([, method, path]) => `${method} ${path}`,
  );
  assert.deepEqual([...operations].sort(), routes.sort());
});

test('every write is described as needing the token', () => {
  for (const [path, methods] of Object.entries(description.paths)) {
    for (const [method, { security }] of Object.entries(methods)) {
      assert.deepEqual(
        security,
        method === 'get' && !/tokens?$/.test(path) ? undefined : [{ token: [] }],
        path,
      );
    }
  }
});

test('a full study and a tuning with ties are as described', async (t) => {
  const box = new Sandbox(t);
  await box.run(['demo', '--no-serve', '--data', box.data]);
  const { crossover, roofline, ...rest } = await box.json([
    'study',
    'stencil',
    '--project',
    'kernels',
  ]);
  assert.ok(crossover.length > 0 && roofline[0].variants.length > 0);
  assertMatches(['components', 'schemas', 'Study'], { crossover, roofline, ...rest });
  const tuning = await box.json(['tunings', '1']);
  assert.ok(tuning.best.some(({ ties }) => ties.length > 0));
  assertMatches(['components', 'schemas', 'Tuning'], tuning);
});

test("a study's latency is as described", async (t) => {
  const daemon = await new Sandbox(t).serve();
  const results = [
    { benchmark: 'sum', params: { batch: 1 }, unit: 'ns', value: 5 },
    { benchmark: 'sum', params: { batch: 2 }, unit: 'ns', status: 'wrong' },
  ];
  await daemon.post('runs', { results });
  const study = await daemon.get('study?benchmark=sum');
  assert.deepEqual([study.latency[0].points.length, study.latency[0].missing.length], [1, 1]);
  assertMatches(['components', 'schemas', 'Study'], study);
});

test('every operation answers as described', async (t) => {
  const repo = new Watched(t);
  const { channel } = Object.assign(await httpReceiver(t), { answer: () => [410] });
  const config = repo.sandbox.write('config.yaml', `channels:\n${channel}`);
  const daemon = await repo.sandbox.serve(['--config', config]);
  const called = new Set();
  const call = (operation, options = {}) => {
    called.add(operation);
    return exchange(daemon, operation, options);
  };

  assert.deepEqual(await call('GET /api/v1/openapi.json'), description);
  await call('GET /api/v1/runs/{id}', { id: 1, status: 404 });

  await call('POST /api/v1/doctor');
  await call('POST /api/v1/tokens', { body: { name: 'ci', role: 'submit' }, status: 201 });
  await call('GET /api/v1/tokens');
  await call('POST /api/v1/tokens/{id}/revoke', { id: 'ci' });
  await call('POST /api/v1/backup', { body: { file: join(repo.sandbox.dir, 'backup.tar') } });

  const document = {
    id: 'once',
    commit: '9f3c1e2',
    results: [
      result(),
      result({ variant: 'failing', status: 'crashed', reason: 'SIGSEGV' }),
      result({ variant: 'gpu', samples: [1, 2], kernels: [{ name: 'k', grid: [1, 1, 1] }] }),
    ],
  };
  const sent = await call('POST /api/v1/runs', { body: document, status: 201 });
  await call('POST /api/v1/runs', { body: document });

  const body = { benchmark: 'sum', device: 'cpu', params: { n: 1024 }, max_time: 0.01 };
  const job = await call('POST /api/v1/jobs', { body, status: 202 });
  const measured = (await daemon.job(job.id)).result;
  await call('GET /api/v1/jobs/{id}', job);
  await call('GET /api/v1/jobs/{id}/log', job);
  const long = { ...body, max_time: 30 };
  const { id } = await call('POST /api/v1/jobs', { body: long, status: 202 });
  await call('POST /api/v1/jobs/{id}/cancel', { id });
  await daemon.job((await call('POST /api/v1/jobs/{id}/rerun', { id: job.id, status: 202 })).id);

  for (const run of [sent.id, measured.run]) {
    for (const stored of (await call('GET /api/v1/runs/{id}', { id: run })).results) {
      await call('GET /api/v1/results/{id}', { id: stored.id });
      await call('GET /api/v1/series/{id}/environments', { id: stored.series });
      await call('GET /api/v1/series/{id}', { id: stored.series });
      await call('GET /api/v1/series/{id}/points', { id: stored.series });
    }
  }
  await exerciseCampaigns(daemon, call);
  await exerciseTunings(daemon, call);
  await exerciseAlerts(daemon, repo, call);
  await call('POST /api/v1/import', { body: 'name,value,unit\na,1,s\n', status: 201 });
  await call('POST /api/v1/predictions', { body: { benchmark: 'sum', size: 9 }, status: 201 });
  await call('GET /api/v1/study', { query: '?benchmark=sum' });
  await call('GET /api/v1/points', { query: '?series=1,2' });
  await call('GET /api/v1/joins', { query: '?series=1,2' });
  await call('GET /api/v1/points', { query: '?series=1,2&history=joined' });
  await call('GET /api/v1/compare', { query: '?a=9f3c&b=run:1' });
  await call('GET /api/v1/regressions');
  await call('POST /api/v1/runs/{id}/remove', { id: sent.id, body: {} });
  await call('POST /api/v1/benchmarks/remove', { body: { benchmark: 'sum' } });
  await call('POST /api/v1/projects/remove', { body: { project: 'default' } });
  called.add('GET /api/v1/events'); // It never ends, and has a test of its own.
  for (const operation of operations.filter((name) => /^GET [^{]*$/.test(name))) {
    if (!called.has(operation)) await call(operation);
  }
  assert.deepEqual([...called].sort(), [...operations].sort(), 'call each new operation here');
});
