// The detector on CSV files and on series that are sent in, and what people do about its findings.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { eventually, Sandbox } from '../support/harness.js';
import { httpReceiver } from '../support/receivers.js';

const wobble = (i) => 1 + 0.004 * Math.sin(i * i);
const stepAt = (step) => (i) => 100 * wobble(i) * (i >= step ? 1.2 : 1);
const range = (from, to) => Array.from({ length: to - from }, (_, i) => from + i);

async function setUp(t) {
  const sandbox = new Sandbox(t);
  const receiver = await httpReceiver(t);
  const config = sandbox.write('config.yaml', `channels:\n${receiver.channel}`);
  const daemon = await sandbox.serve(['--config', config]);
  const send = async (nights, results, branch = 'main') => {
    for (const i of nights) {
      const run = { commit: `c${i}`, branch, time: 1.7e9 + i * 86400, results: results(i) };
      await daemon.post('runs', run);
    }
    await eventually(
      async () => /^warptrend_results_unexamined 0$/m.test(await daemon.get('/metrics')),
      'the detector',
    );
    return (await daemon.get('regressions?kind=all')).items;
  };
  return { sandbox, receiver, daemon, send };
}

test('detect reads a table as spreadsheets save it, in any order of rows', async (t) => {
  const sandbox = new Sandbox(t);
  const day = (i) => new Date(1.7e12 + i * 864e5).toISOString().slice(0, 10);
  const rows = range(0, 40).map((i) => [day(i), `c${i}`, stepAt(25)(i).toFixed(4)]);
  sandbox.write('clean.csv', ['time,commit,value', ...rows].join('\n'));
  const saved = rows.reverse().map((row) => row.join(';').replace('.', ','));
  sandbox.write('saved.csv', ['\ufeffNightly', '', 'Time;Commit;Value', ...saved, ''].join('\r\n'));
  const { series } = await sandbox.json(['detect', 'clean.csv', 'saved.csv']);
  assert.deepEqual(
    series.map(({ changes }) => changes.map(({ index, commit }) => [index, commit])),
    [[[25, 'c25']], [[14, 'c25']]],
  );
  sandbox.write('bad.csv', 'time,value\n2026-01-01,1\n2026-01-02,fast\n');
  const refused = await sandbox.run(['detect', 'bad.csv']);
  assert.equal(refused.code, 2);
  assert.match(refused.stderr, /line 3/);
});

test("detect heeds a table's units, and dates only what is a date", async (t) => {
  const sandbox = new Sandbox(t);
  const detect = (header, row) => {
    const rows = range(0, 40).map((i) => row(stepAt(25)(i), i));
    sandbox.write('table.csv', [header, ...rows].join('\n'));
    return sandbox.json(['detect', 'table.csv']);
  };
  for (const [header, row, kind, time] of [
    ['value,unit', (value) => `${value},GB/s`, 'improvement', null],
    ['median (tokens/s)', (value) => value, 'improvement', null],
    ['value,unit,higher_is_better', (value) => `${value},faults/s,no`, 'regression', null],
    [
      'value,unit',
      (value, i) => (i < 10 ? `${value},ms` : `${value / 1000},s`),
      'regression',
      null,
    ],
    ['date,value', (value, i) => `${45998 + i},${value}`, 'regression', '2026-01-01'],
    ['time,value', (value, i) => `${25550 + i},${value}`, 'regression', null],
  ]) {
    const [{ changes }] = (await detect(header, row)).series;
    assert.deepEqual(
      changes.map((c) => [c.index, c.kind, c.time?.slice(0, 10) ?? null]),
      [[25, kind, time]],
      header,
    );
  }
  const { error } = await detect('value,unit', (value, i) => `${value},${i ? 'ms' : 'GB/s'}`);
  assert.match(error, /line 3: ms is another kind of unit/);
});

test('detect reads counts that are zero or negative', async (t) => {
  const sandbox = new Sandbox(t);
  const counts = (before, after) => [
    'value',
    ...range(0, 25).map((i) => (i < 20 ? before : after)),
  ];
  sandbox.write('same.csv', counts(0, 0).join('\n'));
  sandbox.write('more.csv', counts(-5, 0).join('\n'));
  const [same, more] = (await sandbox.json(['detect', 'same.csv', 'more.csv'])).series;
  assert.deepEqual([same.points, same.changes], [25, []]);
  assert.deepEqual(
    more.changes.map((c) => [c.index, c.before, c.after, c.ratio, c.kind, c.certain]),
    [[20, -5, 0, null, 'regression', true]],
  );
});

test('a step is suspected at once, told when it is certain, and closes itself', async (t) => {
  const { receiver, send } = await setUp(t);
  const level = (i) => stepAt(30)(i) / (i >= 45 ? 1.2 : 1);
  const results = (i) => [
    { benchmark: 'time', unit: 'ms', value: level(i) },
    { benchmark: 'rate', unit: 'GB/s', higher_is_better: true, value: 1 / level(i) },
    { benchmark: 'spike', unit: 'ms', value: wobble(i) * (i === 20 ? 3 : 1) },
  ];
  const [early, ...others] = await send(range(0, 33).reverse(), results);
  assert.deepEqual([early.commit, early.state, early.series.length], ['c30', 'suspected', 2]);
  assert.deepEqual([early.announced, others], [false, []]);

  await send(range(33, 45), results);
  assert.match((await receiver.await('regression')).title, /\(unconfirmed\)$/);
  const after = await send(range(45, 60), results);
  assert.deepEqual(
    after.map(({ id, state }) => [id, state]),
    [[early.id, 'fixed']],
  );
  await receiver.await('fixed');
  assert.equal(receiver.messages().length, 2);
});

test('branches are apart, and a case that turns wrong alerts at once', async (t) => {
  const { receiver, send } = await setUp(t);
  const results = (value) => () => [{ benchmark: 'b', unit: 'ms', value }];
  await send(range(0, 10), results(1));
  assert.deepEqual(await send(range(10, 20), results(2), 'other'), []);
  await send([21], () => [{ benchmark: 'b', unit: 'ms', status: 'wrong', reason: 'y[3] is NaN' }]);
  assert.match((await receiver.await('failure')).lines[0], /y\[3\] is NaN/);
});

test('triage: mute, exclude, dismiss, annotate and rename', async (t) => {
  const { sandbox, daemon, send } = await setUp(t);
  const cli = async (...args) => {
    const outcome = await sandbox.json([...args, '--server', daemon.url]);
    assert.equal(outcome.code, 0, outcome.stderr);
    return outcome;
  };
  const results = (benchmark) => (i) => [{ benchmark, unit: 'ms', value: stepAt(30)(i) }];
  assert.equal((await send(range(0, 33), results('old'))).length, 1);
  for (const id of ['31', '32', '33']) await cli('exclude', id, '--reason', 'fan');
  assert.deepEqual((await cli('regressions')).items, []);
  assert.equal((await daemon.get('series/1/points')).items[30].excluded, 'fan');

  await cli('mute', '1', '--until', '2999-01-01');
  assert.equal((await send(range(33, 45), results('old')))[0].announced, false);
  await cli('mute', '1', '--undo');
  const [{ id }] = await send([45], results('old'));
  await eventually(async () => (await daemon.get(`regressions/${id}`)).announced, 'the message');
  const { history } = await cli('triage', `${id}`, 'dismissed', '-m', 'a new host');
  assert.equal(history.at(-1).note, 'a new host');
  assert.deepEqual((await cli('regressions')).alerts, { open: 0, alerts: 1, dismissed: 1 });

  await cli('annotate', 'new fan', '--time', '2 Jan 2026', '--benchmark', 'old');
  await send([46], results('new'));
  await cli('rename', 'old', 'new');
  const { items } = await daemon.get('series');
  assert.deepEqual([items.length, items[0].id, items[0].benchmark], [1, 1, 'new']);
  assert.equal((await daemon.get('series/1/points')).items.length, 47);
  assert.match((await daemon.get('annotations?benchmark=new')).items[0].time, /^2026-01-02/);
});

test('a new method version is marked, raises nothing, and hides no later change', async (t) => {
  const { daemon, receiver, send } = await setUp(t);
  const nights = async (from, to, version, level) => {
    for (const i of range(from, to)) {
      await daemon.post('runs', {
        commit: `c${i}`,
        branch: 'main',
        time: 1.7e9 + i * 86400,
        environment: version ? { method_version: version } : undefined,
        results: [{ benchmark: 'b', unit: 'us', value: level * wobble(i) }],
      });
    }
    return (await send([])).map(({ kind, commit, state }) => `${kind} ${commit} ${state}`);
  };
  await nights(0, 30, undefined, 100);
  assert.deepEqual(await nights(30, 45, 2, 130), []);
  assert.deepEqual(receiver.requests, []);

  const [{ id }] = (await daemon.get('series')).items;
  const { items } = await daemon.get(`series/${id}/environments`);
  assert.deepEqual(
    items.map(({ differences }) => differences),
    [['the method of timing went from version 1 to 2']],
  );

  assert.deepEqual(await nights(45, 60, 2, 156), ['slower c45 suspected']);
  assert.deepEqual(
    await nights(60, 75, 3, 120),
    ['slower c45 suspected'],
    'a lower level is no fix',
  );
  await nights(75, 90, 3, 144);
  assert.deepEqual(
    await nights(90, 105, 3, 120),
    ['slower c75 fixed', 'slower c45 suspected'],
    'nor is the revert of another slowdown',
  );
  assert.ok((await nights(105, 120, 3, 100)).includes('slower c45 fixed'));
});
