// Filters, thinning, the feed, events, caching and metrics.
import assert from 'node:assert/strict';
import { execFile, spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { promisify } from 'node:util';

import { result, serve } from '../support/api.js';
import { root, Sandbox } from '../support/harness.js';

const DAY = 86400;
const lacks = (...command) =>
  spawnSync(command[0], command.slice(1)).status !== 0 && `needs ${command.join(' ')}`;

test('series, points and runs are filtered by what they hold', async (t) => {
  const daemon = await serve(t);
  await daemon.post('runs', {
    commit: 'aaa1',
    branch: 'main',
    time: DAY,
    results: [result({ params: { n: 1, t: 'x' } })],
  });
  await daemon.post('runs', {
    commit: 'bbb2',
    branch: 'dev',
    time: 3 * DAY,
    results: [result({ params: { n: 1, t: 'x' } }), result({ params: { n: 2 } })],
  });
  const expected = {
    'series?params=n=1': [1],
    'series?params={"t":"x","n":2}': [],
    'series?commit=aaa': [1],
    'series?branch=dev': [1, 2],
    'series?until=1970-01-03': [1],
    'series/1/points?since=1970-01-03': [2],
    'series/1/points?commit=aa': [1],
    'runs?branch=main': [1],
    'runs?since=1970-01-01T00:00:00Z': [2, 1],
  };
  for (const [path, ids] of Object.entries(expected)) {
    assert.deepEqual(
      (await daemon.get(path)).items.map((item) => item.id ?? item.run),
      ids,
      path,
    );
  }
  const { items } = await daemon.get('points?series=2,1');
  assert.deepEqual(
    items.map(({ series, points }) => [series, points.length]),
    [
      [2, 1],
      [1, 2],
    ],
  );
  assert.equal((await daemon.request('GET', 'series?since=soon')).status, 400);
});

test('thinning keeps spikes, dips and failures', async (t) => {
  const daemon = await serve(t);
  const special = { 123: '9,ok', 345: '0.1,ok', 400: ',crashed' };
  const rows = Array.from(
    { length: 600 },
    (_, i) => `c${i},${1e9 + i},b,s,${special[i] ?? '1,ok'}\n`,
  );
  await daemon.post('import', `commit,date,name,unit,value,status\n${rows.join('')}`);
  const commits = (await daemon.get('series/1/points?max_points=20')).items.map(
    ({ commit }) => commit,
  );
  assert.ok(commits.length <= 20);
  for (const kept of ['c0', 'c123', 'c345', 'c400', 'c599'])
    assert.ok(commits.includes(kept), kept);
});

test('concurrent runs are each stored once, and the feed resumes where it stopped', async (t) => {
  const daemon = await serve(t);
  const send = (i) => daemon.post('runs', { id: `${i % 30}`, time: 100 - i, results: [result()] });
  const receipts = await Promise.all(Array.from({ length: 60 }, (_, i) => send(i)));
  assert.equal(receipts.filter(({ created }) => created).length, 30);
  const first = await daemon.get('changes?kind=run&limit=20');
  await daemon.post('runs', { time: 1, results: [result()] });
  const rest = await daemon.get(`changes?kind=run&cursor=${first.cursor}`);
  assert.deepEqual(
    [...first.items, ...rest.items].map(({ subject }) => subject),
    Array.from({ length: 31 }, (_, i) => i + 1),
  );
  assert.equal((await daemon.get(`changes?kind=run&cursor=${rest.cursor}`)).cursor, rest.cursor);
});

test('events tell of jobs and regressions, resume, and do not hold up a stop', async (t) => {
  const daemon = await serve(t);
  const listen = async (pattern, headers, meanwhile) => {
    const response = await fetch(`${daemon.url}/api/v1/events?kind=job,regression`, { headers });
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    await meanwhile?.();
    let text = '';
    while (!pattern.test(text)) text += (await reader.read()).value;
    return text;
  };
  const seen = await listen(/"state":"done"/, {}, () =>
    daemon.post('jobs', { kind: 'exec', source: { files: { x: '' } }, command: { run: 'true' } }),
  );
  await daemon.post('runs', { time: 1, results: [result()] });
  await daemon.post('runs', { time: 2, results: [result({ status: 'wrong' })] });
  const resumed = await listen(/event: regression\ndata: .*"confirmed"/, {
    'last-event-id': seen.match(/id: (\d+)/)[1],
  });
  assert.match(resumed, /event: job/);
  assert.equal((await daemon.stop()).code, 0);
});

test('answers are compressed, and not sent again while they are the same', async (t) => {
  const daemon = await serve(t);
  await daemon.post('runs', { results: [...'abcdefgh'].map((variant) => result({ variant })) });
  const ask = (headers) => fetch(`${daemon.url}/api/v1/series`, { headers });
  const { headers } = await ask({});
  assert.equal(headers.get('content-encoding'), 'gzip');
  assert.equal(
    (await ask({ 'accept-encoding': 'gzip;q=0' })).headers.get('content-encoding'),
    null,
  );
  assert.equal((await ask({ 'if-none-match': headers.get('etag') })).status, 304);
  await daemon.post('runs', { results: [result()] });
  assert.equal((await ask({ 'if-none-match': headers.get('etag') })).status, 200);
});

test('promtool accepts the metrics', { skip: lacks('promtool', '--version') }, async (t) => {
  const daemon = await serve(t);
  await daemon.post('watches', { name: 'never', repository: '/nowhere' });
  const input = await daemon.get('/metrics');
  assert.match(input, /^warptrend_watch_last_good_age_seconds\{watch="never".*\} \+Inf$/m);
  const { status, stderr } = spawnSync('promtool', ['check', 'metrics'], {
    input,
    encoding: 'utf8',
  });
  assert.equal(status, 0, stderr);
});

test(
  "the manual's examples run",
  { skip: lacks('/usr/bin/python3', '-c', 'import pandas') },
  async (t) => {
    const sandbox = new Sandbox(t);
    const daemon = await sandbox.serve();
    const env = { ...sandbox.env, WARPTREND_URL: daemon.url, WARPTREND_TOKEN: daemon.token };
    const manual = readFileSync(join(root, 'docs/api.md'), 'utf8');
    const printed = [];
    for (const [, language, code] of manual.matchAll(/```(sh|python)\n([^]*?)```/g)) {
      const words = language === 'sh' ? ['sh', ['-ec', code]] : ['/usr/bin/python3', ['-c', code]];
      printed.push((await promisify(execFile)(...words, { env, cwd: sandbox.dir })).stdout);
    }
    assert.match(printed.join(''), /"created":true[^]*9f3c1e2\s+24200/);
  },
);
