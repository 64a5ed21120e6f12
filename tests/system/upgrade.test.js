// What the release with schema version 7 stored or exported opens whole, and its work goes on.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { root, Sandbox } from '../support/harness.js';
import { HISTORY, repositoryIn, script } from '../support/released.js';

const FULL = '9f3c1e2ab47d0c5518e6f2a9b3c4d5e6f7081920';
const [RUNS, RESULTS] = [30, 67];

/** The fixture, as if it had been measured in this sandbox on this machine. */
async function fixture(t, box, extension) {
  const { items } = await (await new Sandbox(t).serve()).get('devices');
  return readFileSync(join(root, `tests/system/fixtures/version-7.${extension}`), 'utf8')
    .replaceAll('@SANDBOX@', box.dir)
    .replaceAll('@CPU@', items[0].name);
}

async function upgraded(t, changes = '') {
  const box = new Sandbox(t);
  mkdirSync(box.data);
  const input = (await fixture(t, box, 'sql')) + changes;
  execFileSync('sqlite3', ['-bail', join(box.data, 'warptrend.db')], { input });
  const commit = repositoryIn(box);
  const commits = [commit(1, 800), commit(2, 800)];
  return { box, commit, commits };
}

async function assertWhole(daemon) {
  assert.equal((await daemon.get('runs')).items.length, RUNS);
  assert.match(await daemon.get('/metrics'), new RegExp(`^warptrend_results ${RESULTS}$`, 'm'));

  const { items } = await daemon.get('series?project=spelt');
  assert.deepEqual(
    items.map((s) => [
      s.id,
      s.benchmark,
      s.params,
      s.metric,
      s.unit,
      s.latest.status,
      s.latest.value,
    ]),
    [
      [5, 'sum', { n: 1024 }, 'time', 'ns', 'crashed', null],
      [6, 'heap', {}, 'value', 'B', 'ok', 1.5 * 2 ** 20],
      [7, 'idle', {}, 'time', 'ns', 'skipped', null],
      [8, 'twice', {}, 'time', 'ns', 'ok', 1e8],
    ],
  );
  const points = (await daemon.get('series/5/points')).items;
  assert.deepEqual(
    points.map(({ commit, value }) => [commit, value]),
    [3500, 4000, null].map((value) => [FULL, value]),
  );
  const { samples, low, high, phases } = await daemon.get(`results/${points[0].result}`);
  assert.deepEqual([samples[5], low, high, phases], [6000, 1000, 6000, { upload: 2000 }]);

  const benchmarks = (await daemon.get('benchmarks?project=spelt')).items;
  assert.deepEqual(
    benchmarks.map((b) => [b.benchmark, b.series, b.failing, b.devices, b.last_time.slice(0, 4)]),
    ['heap', 'idle', 'sum', 'twice'].map((name) => [
      name,
      1,
      Number(name === 'sum'),
      ['unknown'],
      '2023',
    ]),
  );

  const regressions = await Promise.all([1, 2, 3, 4].map((id) => daemon.get(`regressions/${id}`)));
  const rounded = (number) => Number(number.toPrecision(2));
  assert.deepEqual(
    regressions.map(({ kind, state, commit, worst }) => [
      `${kind} ${state} ${commit.slice(0, 7)} ${worst.benchmark} ${worst.unit}`,
      ...[worst.before, worst.after, worst.ratio].map(rounded),
    ]),
    [
      ['slower confirmed 170b9ef load ns', 1e9, 2e9, 2],
      ['slower acknowledged abc0007 parse ns', 1e7, 1.5e7, 1.5],
      ['slower suspected abc0008 read GB/s', 0.8, 0.4, 2],
      ['slower dismissed abc0006 scan ns', 1e4, 2e4, 2],
    ],
  );
  assert.equal((await daemon.get('campaigns/c')).attempts.length, 3);
  const [load] = (await daemon.get('campaigns/c/attempts/0')).results;
  assert.deepEqual([load.value, load.unit], [8e9, 'ns']);
  assert.equal((await daemon.post('import?project=imported', HISTORY)).runs, 0);
}

test('a data directory opens whole, in one spelling', async (t) => {
  const { box } = await upgraded(t);
  await assertWhole(await box.serve());
});

test('an export is restored whole, in one spelling', async (t) => {
  const box = new Sandbox(t);
  const { code, error } = await box.json([
    'import',
    box.write('old', await fixture(t, box, 'jsonl')),
  ]);
  assert.equal(code, 0, error);
  await assertWhole(await box.serve());
});

test("an export's runs, and an upgraded directory's, join other data", async (t) => {
  const [{ box }, other] = [await upgraded(t), new Sandbox(t)];
  await other.json(['import', other.write('own.csv', HISTORY)]);
  const { files } = await other.json([
    'import',
    other.write('old', await fixture(t, other, 'jsonl')),
  ]);
  assert.equal(files[0].runs, RUNS);
  const daemon = await other.serve();
  const [read] = (await daemon.get('series?benchmark=read')).items;
  const [sum] = (await daemon.get('series?benchmark=sum')).items;
  assert.deepEqual([read.higher_is_better, sum.latest.status], [true, 'crashed']);

  const server = await new Sandbox(t).serve();
  const env = { WARPTREND_TOKEN: server.token };
  assert.equal((await box.json(['push', '--server', server.url], { env })).pushed, RUNS);
});

test('a campaign goes on from its best attempt', async (t) => {
  const { box } = await upgraded(t);
  box.write('work/warptrend.yaml', 'run: sh run.sh\n');
  box.write('work/run.sh', script(2, 400));
  const tried = await box.json(['opt', 'try', '--campaign', 'c', '-m', 'half again']);
  assert.equal(tried.code, 0, tried.stderr);
  const last = await (await box.serve()).get('campaigns/c/attempts/3');
  assert.deepEqual([last.parent, last.outcome, Math.round(last.speedup)], [1, 'improved', 2]);
});

test('a campaign that was timed as a whole stays so, whatever it prints', async (t) => {
  const { box } = await upgraded(
    t,
    "UPDATE attempts SET evidence = json_set(evidence, '$.results[0].method', 'wall');",
  );
  box.write('work/run.sh', 'echo load took 12.5 ms; echo solve took 30.1 ms');
  const { attempt, error } = await box.json([
    'opt',
    'try',
    '-c',
    'c',
    '-m',
    'm',
    '--max-time',
    '0.01',
  ]);
  assert.equal(attempt?.comparison.comparisons[0].method, 'wall', error);
});

test('a watch goes on from its baselines, and closes its regression', async (t) => {
  const { box, commit, commits } = await upgraded(t);
  const night = async () => {
    const { code, stderr } = await box.json(['watch', 'run', 'repo']);
    assert.equal(code, 0, stderr);
    const { items } = await box.json(['regressions', '--all', '--project', 'watched']);
    return items.reverse().map(({ state, commit, worst }) => [state, commit, worst.benchmark]);
  };
  const halved = commit(2, 400);
  assert.deepEqual(await night(), [
    ['confirmed', commits[1], 'load'],
    ['confirmed', halved, 'copy'],
  ]);
  commit(1, 400);
  assert.deepEqual((await night())[0], ['fixed', commits[1], 'load']);
  assert.equal((await (await box.serve()).get('series?project=watched')).items.length, 2);
});

test('a mail that missed a recipient is not taken for sent', async (t) => {
  const { box } = await upgraded(
    t,
    `INSERT INTO deliveries VALUES
       (1, 'all', 0, 'sent', 1, 0, 0, 0, NULL),
       (1, 'some', 0, 'sent', 1, 0, 0, 0, 'not to every recipient: SMTP 450 later');`,
  );
  const { deliveries } = await (await box.serve()).get('messages/1');
  assert.deepEqual(
    deliveries.map(({ state }) => state),
    ['sent', 'failed'],
  );
});
