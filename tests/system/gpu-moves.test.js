// A watch of a CUDA kernel that moves to another toolkit, driver and model.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';

import { query } from '../support/database.js';
import { GPU_UUIDS, gpuBenchmark, GpuSandbox, spinNanoseconds } from '../support/gpu.js';
import { needsToolkit, Sandbox } from '../support/harness.js';
import { gitIn } from '../support/programs.js';

// Each toolkit makes it 20 µs faster.
const source = (microseconds) => `#include "${gpuBenchmark('spin.cuh')}"
#include "warptrend.h"
struct nightly { const float *x; float *y; };
WT_BENCHMARK(nightly) { WT_INPUT(x, 1); WT_OUTPUT(y, 1); }
WT_REFERENCE(nightly) { *p->y = *p->x; }
WT_GPU_VARIANT(nightly, plain) {
  spin_then_copy<<<1, 1, 0, run->stream>>>(${microseconds} - 20 * FAKECUDA_TOOLKIT, p->x, p->y);
}
`;

const assertNear = (actual, expected) =>
  assert.ok(Math.abs(actual / expected - 1) < 1e-4, `${actual} is not ${expected}`);

/** From a daemon that is stopped again. */
async function ask(box, path) {
  const daemon = await box.serve();
  const { items } = await daemon.get(path);
  await daemon.stop();
  return items;
}

/** `night` runs the watch, and answers the kind and commit of each new regression. */
async function watched(t, firstHeading) {
  const box = new GpuSandbox(t);
  box.write('repo/nightly.cu', '');
  const git = gitIn(join(box.dir, 'repo'));
  function commit(microseconds, heading = '') {
    box.write('repo/nightly.cu', heading + source(microseconds));
    return git.commit(`Take ${microseconds} us`);
  }
  async function night(...args) {
    const { code, stderr, regressions } = await box.json(['watch', 'run', 'repo', ...args]);
    assert.equal(code, 0, stderr);
    return regressions.filter((one) => one.new).map((one) => [one.kind, one.commit]);
  }
  const first = commit(100, firstHeading);
  await box.json(['watch', 'add', 'repo', 'nightly.cu', '--repeat', '1']);
  await night();
  return { box, first, commit, night };
}

test('a watch moves three times', { skip: needsToolkit }, async (t) => {
  const { box, first, commit, night } = await watched(t);

  box.env.FAKECUDA_TOOLKIT = '1';
  assert.deepEqual(await night(), []);

  box.set('driver', 2);
  box.set('slowdown', 2);
  assert.deepEqual(await night(), []);

  box.env.CUDA_VISIBLE_DEVICES = '1';
  box.set('model', 3);
  box.set('slowdown', 104);
  const slower = commit(150);
  assert.deepEqual(await night('--device', GPU_UUIDS[1]), [['slower', slower]]);

  // A daemon would run the watch by itself.
  await box.json(['watch', 'remove', 'repo']);
  const joins = await ask(box, 'joins?series=1');
  const toolkit = spinNanoseconds(80) / spinNanoseconds(100);

  await t.test('each has the factor of the reference alone', () => {
    assert.deepEqual(
      joins.map((one) => [one.commit, one.paired, ...one.changes]),
      [
        [first, true, 'toolkit went from 0.0.0-simulated to 1.0.0-simulated'],
        [first, false, 'driver went from 0.0-simulated to 2.0-simulated'],
        [first, false, 'device went from Simulated GPU to Simulated GPU 3'],
      ],
    );
    [toolkit, 1.02, 2].forEach((factor, index) => assertNear(joins[index].factor, factor));
  });

  await t.test('the scales multiply, and the trend has only the nights', async () => {
    const [old, present] = await ask(box, 'points?series=1,2&history=joined');
    [2.04 * toolkit, 2.04, 2].forEach((factor, night) => {
      const { value, scale, scaled } = old.points[night];
      assertNear(old.scales[scale].factor, factor);
      assertNear(scaled, value * factor);
      assertNear(scaled, 2.04 * spinNanoseconds(80));
    });
    assert.deepEqual(old.scales[old.points[0].scale].joins, [1, 2, 3]);
    assert.equal(present.points[0].scaled, null);
    const stored = await ask(box, 'series/1/points');
    assert.deepEqual(
      stored.map(({ value, scaled }) => [value, scaled]),
      old.points.map(({ value }) => [value, undefined]),
    );
    assert.equal(query(box, 'SELECT count(*) FROM results WHERE is_tracked'), '4');
  });

  await t.test('an export and a backup keep them', async (sub) => {
    for (const [save, load, name] of [
      ['export', 'import', 'all.jsonl'],
      ['backup', 'restore', 'all.tar'],
    ]) {
      const copy = new Sandbox(sub);
      await box.json([save, join(box.dir, name)]);
      await copy.json([load, join(box.dir, name)]);
      assert.deepEqual(await ask(copy, 'joins?series=1'), joins, save);
    }
  });

  await t.test('they follow a rename, and go with their results', async () => {
    const daemon = await box.serve();
    const names = { project: 'repo', benchmark: 'daily' };
    await daemon.post('benchmarks/rename', { project: 'repo', from: 'nightly', to: 'daily' });
    assert.deepEqual((await daemon.get('joins?series=2')).items, joins);

    const { run } = await daemon.get(`results/${joins[2].result}`);
    await daemon.post(`runs/${run}/remove`, { confirm: true });
    const { factor, reason } = (await daemon.get('joins?series=1')).items[2];
    assert.equal(factor, null);
    assert.match(reason, /removed/);

    await daemon.post('benchmarks/remove', { ...names, confirm: true });
    assert.equal(query(box, 'SELECT count(*) FROM joins'), '0');
  });
});

test(
  'a toolkit does not hide the commit that it makes up for',
  { skip: needsToolkit },
  async (t) => {
    const { box, commit, night } = await watched(t);
    box.env.FAKECUDA_TOOLKIT = '1';
    box.set('driver', 2);
    const slower = commit(120);
    assert.deepEqual(await night(), [['slower', slower]]);
    const factor = Number(query(box, 'SELECT factor FROM joins'));
    assertNear(factor, spinNanoseconds(80) / spinNanoseconds(100));
  },
);

test('a reference that a new toolkit refuses is a break', { skip: needsToolkit }, async (t) => {
  const { box, commit, night } = await watched(t, '#if FAKECUDA_TOOLKIT\n#error too new\n#endif\n');
  box.env.FAKECUDA_TOOLKIT = '1';
  commit(120);
  assert.deepEqual(await night(), []);
  await box.json(['watch', 'remove', 'repo']);
  const [{ factor, reason }] = await ask(box, 'joins?series=1');
  assert.equal(factor, null);
  assert.match(reason, /^the reference gave no value .*build-failed: .*too new/);
  const points = await ask(box, 'series/1/points?history=joined');
  assert.deepEqual(
    points.map(({ scale, scaled }) => [scale, scaled]),
    [
      [1, null],
      [0, null],
    ],
  );
});

test("a program's watch sees a new driver too", { skip: needsToolkit }, async (t) => {
  const box = new GpuSandbox(t);
  const print = `echo '{"benchmark": "b", "unit": "us", "value": '$(cat ${box.dir}/time)'}'`;
  box.write('repo/run.sh', print);
  box.write('repo/warptrend.yaml', 'run: sh run.sh\n');
  gitIn(join(box.dir, 'repo')).commit('First');
  await box.json(['watch', 'add', 'repo', '--repeat', '1', '--device', '0']);
  for (const [driver, time] of ['100.00', '75.00'].entries()) {
    box.set('driver', driver);
    box.write('time', time);
    await box.json(['watch', 'run', 'repo']);
  }
  assert.equal(
    query(box, "SELECT factor, new_setup ->> 'driver' FROM joins"),
    '0.75|1.0-simulated',
  );
});
