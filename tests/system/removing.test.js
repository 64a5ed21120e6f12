// Removing a run, a benchmark or a project.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { assertProblem, result } from '../support/api.js';
import { query } from '../support/database.js';
import { eventually, Sandbox } from '../support/harness.js';
import { printing } from '../support/programs.js';

const NOTHING = {
  annotations: 0,
  predictions: 0,
  tunings: 0,
  regressions: 0,
  campaigns: [],
  watches: [],
};
const items = async (daemon, path) => (await daemon.get(path)).items;

/** `values` has one for each night. Answers the runs' ids. */
async function postNights(daemon, values, { project, benchmarks = ['sum'] } = {}) {
  const ids = [];
  for (const [night, value] of values.entries()) {
    const results = benchmarks.map((benchmark) =>
      result({ benchmark, value: value + night / 100 }),
    );
    const run = { project, commit: `c${night}`, time: 1.7e9 + night * 86400, results };
    ids.push((await daemon.post('runs', run)).id);
  }
  return ids;
}

function examined(daemon) {
  const isDone = async () => /^warptrend_results_unexamined 0$/m.test(await daemon.get('/metrics'));
  return eventually(isDone, 'the detector');
}

const STEP = [...Array(20).fill(100), ...Array(8).fill(200)];

test('a run goes only when confirmed, and its id is never used again', async (t) => {
  const box = new Sandbox(t);
  const daemon = await box.serve();
  await postNights(daemon, [1, 1]);
  const last = {
    device: 'odd',
    results: [result({ status: 'crashed', device: 'unknown' }), result()],
  };
  const { id } = await daemon.post('runs', last);
  await examined(daemon);
  const plan = { ...NOTHING, runs: 1, results: 2, series: 1, regressions: 1 };
  assert.deepEqual(await daemon.post(`runs/${id}/remove`), { ...plan, removed: false });
  assert.equal((await items(daemon, 'runs')).length, 3);

  const { change } = (await daemon.get('overview')).totals;
  const answer = await daemon.post(`runs/${id}/remove`, { confirm: true });
  assert.deepEqual(answer, { ...plan, removed: true });
  assertProblem(await daemon.request('POST', `runs/${id}/remove`), 404, /no such run/);
  const [{ series, failing, devices, last_time }] = await items(daemon, 'benchmarks');
  assert.deepEqual(
    [series, failing, devices, Date.parse(last_time) / 1000],
    [1, 0, ['unknown'], 1.7e9 + 86400],
  );
  assert.deepEqual(await items(daemon, 'regressions?kind=all'), []);
  assert.match(await daemon.get('/metrics'), /^warptrend_runs 2$[^]*^warptrend_results 2$/m);
  assert.equal((await items(daemon, `changes?kind=run&cursor=${change}`))[0].subject, id);

  assert.equal((await daemon.post('runs', last)).id, id + 1);
  await eventually(async () => (await items(daemon, 'regressions')).length, 'the same failure');
});

for (const state of ['suspected', 'accepted', 'dismissed']) {
  test(`a slowdown that is ${state} outlasts the run that first showed it`, async (t) => {
    const daemon = await new Sandbox(t).serve();
    const ids = await postNights(daemon, STEP);
    await examined(daemon);
    const [{ id }] = await items(daemon, 'regressions');
    if (state !== 'suspected') await daemon.post(`regressions/${id}/state`, { state });
    const { regressions } = await daemon.post(`runs/${ids[20]}/remove`, { confirm: true });
    await daemon.post('runs', { commit: 'later', results: [result({ value: 200 })] });
    await examined(daemon);
    const found = (await items(daemon, 'regressions?kind=all')).map((one) => [one.id, one.state]);
    assert.deepEqual([regressions, found], [0, [[id, state]]]);
  });
}

test('a store that has been emptied gives an export new ids', async (t) => {
  const daemon = await new Sandbox(t).serve();
  await postNights(daemon, [1, 1]);
  const exported = await daemon.get('export');
  await daemon.post('projects/remove', { project: 'default', confirm: true });
  await daemon.post('import', exported);
  assert.deepEqual(
    (await items(daemon, 'runs')).map(({ id }) => id),
    [4, 3],
  );
});

test('a benchmark leaves its neighbours, their runs and their regression', async (t) => {
  const box = new Sandbox(t);
  const daemon = await box.serve();
  await postNights(daemon, STEP, { benchmarks: ['sum', 'scan'] });
  await postNights(daemon, [1], { project: 'other' });
  await daemon.post('runs', { results: [result({ variant: 'alone' })] });
  await daemon.post('annotations', { text: 'of sum', benchmark: 'sum' });
  await daemon.post('annotations', { text: 'of all' });
  await daemon.post('results/1/exclude', { reason: 'fan' });
  await examined(daemon);
  assert.deepEqual(await daemon.post('benchmarks/remove', { benchmark: 'sum', confirm: true }), {
    ...NOTHING,
    ...{ runs: 1, results: 29, series: 2, annotations: 1, removed: true },
  });
  const names = (await items(daemon, 'series')).map((s) => `${s.project}/${s.benchmark}`);
  assert.deepEqual(names, ['default/scan', 'other/sum']);
  assert.equal((await items(daemon, 'runs')).length, 29);
  assert.equal((await items(daemon, 'regressions'))[0].worst.benchmark, 'scan');
  assert.equal((await items(daemon, 'annotations')).length, 1);
  assert.equal(query(box, 'PRAGMA foreign_key_check'), '');
});

test('a project takes its campaigns, their builds and their sources with it', async (t) => {
  const box = new Sandbox(t);
  const daemon = await box.serve();
  for (const project of ['secret', 'kept']) {
    const files = { 'run.sh': printing({ v: 1 }), 'own.txt': `text of ${project}` };
    const request = { name: project, project, source: { files }, command: { run: 'sh run.sh' } };
    await daemon.job((await daemon.post('campaigns', { ...request, editable: ['*'] })).id);
  }
  const { campaigns } = await daemon.post('projects/remove', { project: 'secret', confirm: true });
  assert.deepEqual(campaigns, ['secret']);
  assert.deepEqual((await daemon.get('overview')).totals.projects, ['kept']);
  assert.equal((await daemon.get('jobs/1')).result, null);
  assert.equal(readdirSync(join(box.data, 'checkpoints')).length, 1);
  const texts = "SELECT contents FROM blobs WHERE CAST(contents AS TEXT) LIKE 'text of %'";
  assert.equal(query(box, texts), 'text of kept');
  assert.equal(Object.keys((await daemon.get('campaigns/kept/attempts/0/source')).files).length, 2);

  const source = { files: { 'run.sh': 'sleep 60' } };
  const { id } = await daemon.post('campaigns/kept/attempts', { source, message: 'slow' });
  await daemon.job(id, ['running']);
  const refused = await daemon.request('POST', 'projects/remove', {
    project: 'kept',
    confirm: true,
  });
  assertProblem(refused, 409, new RegExp(`job ${id} `));
});

test('the command shows what will go, and asks', async (t) => {
  const box = new Sandbox(t);
  await box.run(['import', box.write('a.csv', 'name,value,unit\na,1,s\nb,1,s\nc,1,s\n')]);
  const left = () => query(box, 'SELECT group_concat(benchmark) FROM series');
  const unasked = await box.run(['remove', 'benchmark', 'a']);
  assert.equal(unasked.code, 2);
  assert.match(unasked.stderr, /--yes[^]*1 result\n {2}1 series/);
  assert.match((await box.run(['remove', 'project', 'default', '--dry-run'])).stdout, /3 results/);
  assert.match((await box.run(['remove', 'benchmark', 'z', '-y'])).stderr, /has no benchmark z/);

  const answer = (input) => {
    const line = `${box.program} remove benchmark a; true`;
    return execFileSync('script', ['-qc', line, '/dev/null'], { input, env: box.env }).toString();
  };
  assert.match(answer('\n'), /1 result[^]*Remove it\?[^]*nothing was removed/);
  assert.equal(left(), 'a,b,c');
  assert.match(answer('y\n'), /Removed:/);
  assert.equal((await box.json(['remove', 'benchmark', 'b', '--yes'])).removed, true);
  assert.equal(left(), 'c');
});
