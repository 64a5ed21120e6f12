// How the daemon shares out two simulated GPUs, and what doctor says about them.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { assertStatus, GPU_UUIDS, gpuBenchmark, GpuSandbox } from '../support/gpu.js';
import { eventually, needsToolkit } from '../support/harness.js';

const SPIN = { benchmark: gpuBenchmark('spin.cu'), variants: ['plain'], max_time: 0.02 };

async function listedGpus(daemon) {
  const { items } = await daemon.get('devices');
  return items.filter(({ kind }) => kind === 'gpu').map(({ index, id }) => [index, id]);
}

test('GPUs work in parallel, on one job each', { skip: needsToolkit }, async (t) => {
  const box = new GpuSandbox(t);
  const daemon = await box.serve();
  assert.deepEqual(await listedGpus(daemon), [...GPU_UUIDS.entries()]);

  box.set('hold', 1);
  const jobs = [];
  for (const device of ['0', GPU_UUIDS[0], '1', GPU_UUIDS[1]]) {
    jobs.push(await daemon.post('jobs', { ...SPIN, device }));
  }
  await eventually(() => box.events('held').length === 2, 'a kernel on each GPU at once');
  const states = await Promise.all(
    jobs.map(async ({ id }) => (await daemon.get(`jobs/${id}`)).state),
  );
  assert.deepEqual(states, ['running', 'queued', 'running', 'queued']);

  box.set('hold', 0);
  for (const { id } of jobs) {
    const { state, error, result } = await daemon.job(id);
    assert.equal(state, 'done', error);
    assertStatus(result.results[0], 'ok');
  }

  const contexts = box.events('context');
  assert.deepEqual(contexts.map(({ gpu }) => gpu).sort(), ['0', '0', '1', '1']);
  for (const { pid, gpu, others, visible } of contexts) {
    assert.equal(visible, GPU_UUIDS[gpu], 'a child sees only its own GPU');
    assert.equal(others, '0', 'and has it to itself');
    assert.notEqual(Number(pid), daemon.child.pid);
  }
});

test(
  'a scheduled benchmark stays on its card across restarts',
  { skip: needsToolkit },
  async (t) => {
    const box = new GpuSandbox(t);
    const config = box.write(
      'warptrend.yaml',
      `schedules:
      - name: often
        every: 1s
        benchmarks: [${SPIN.benchmark}]
        devices: [gpu]
        variants: [plain]
        params: ["us=8"]\n`,
    );

    // The restart renumbers the cards, and leaves the other one both first and least used.
    let newest = 0;
    for (const order of ['0,1', '1,0']) {
      const daemon = await box.serve(['--config', config], {
        env: { CUDA_VISIBLE_DEVICES: order },
      });
      const jobs = async () => (await daemon.get('jobs')).items;
      const fresh = await eventually(
        async () => (await jobs()).find(({ id }) => id > newest),
        'a newly scheduled job',
      );
      const { state, error, result } = await daemon.job(fresh.id);
      assert.equal(state, 'done', error);
      assertStatus(result.results[0], 'ok');

      // One more may be queued before the daemon stops.
      newest = Math.max(...(await jobs()).map(({ id }) => id)) + 1;
      await daemon.stop();
    }

    const cards = box.events('context').map(({ visible }) => visible);
    assert.ok(cards.length >= 2);
    assert.deepEqual([...new Set(cards)], [GPU_UUIDS[0]]);
  },
);

test("an index counts within the user's own visible devices", { skip: needsToolkit }, async (t) => {
  const box = new GpuSandbox(t, { CUDA_VISIBLE_DEVICES: '1' });
  const { result } = await box.measure(SPIN.benchmark, ['--variant=plain', '--check-only']);
  assertStatus(result('plain'), 'ok');
  assert.deepEqual(
    box.events('context').map(({ visible }) => visible),
    [GPU_UUIDS[1]],
  );
});

test('doctor', { skip: needsToolkit }, async (t) => {
  const box = new GpuSandbox(t);
  const problems = ({ checks }) => checks.filter(({ status }) => status === 'problem');

  await t.test('finds the GPUs, and no problem', async () => {
    const outcome = await box.json(['doctor']);
    assert.deepEqual(problems(outcome), []);
    assert.match(outcome.stdout, /Simulated GPU/);
    assert.equal(outcome.code, 0);
  });

  await t.test('says when another profiler holds CUPTI, and what to do', async () => {
    box.set('other-profiler', 1);
    const outcome = await box.json(['doctor']);
    const [problem] = problems(outcome);
    assert.match(problem.detail, /another profiler/);
    assert.ok(problem.fix);
    assert.equal(outcome.code, 6);
  });
});
