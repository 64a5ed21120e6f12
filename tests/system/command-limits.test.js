// A command's own figures count only if the machine could have delivered them.
import assert from 'node:assert/strict';
import { cpus } from 'node:os';
import { test } from 'node:test';
import { gpuFixture, scenarios } from '../support/gpu.js';
import { Sandbox } from '../support/harness.js';
import { Project } from '../support/programs.js';

const cores = cpus().length;

/** Runs a command that prints each of these results, after `first`. Answers those of warptrend. */
async function claim(box, claims, options = [], first = 'true') {
  const lines = claims.map((one, index) => JSON.stringify({ variant: `v${index}`, ...one }));
  const script = `${first}; cat ${box.write('claims', `${lines.join('\n')}\n`)}`;
  const outcome = await box.json(['exec', 'x', ...options, '--', 'sh', '-c', script]);
  const results = outcome.results.filter(({ variant }) => /^v\d/.test(variant));
  return { ...outcome, results, statuses: results.map(({ status }) => status) };
}

test('on the CPU', async (t) => {
  const box = new Sandbox(t);
  const impossible = [
    { unit: 'GB/s', value: 4350 * cores },
    { unit: 'TB/s', value: 4.35 * cores },
    { unit: 'Gbit/s', value: 8 * 4350 * cores },
    { unit: 'ns', value: 1000, bytes: 4350e3 * cores },
    { unit: 'TFLOPS', value: 100 * cores },
    { unit: 'ns', samples: [1000, 1001, 1002], flops: 1e8 * cores },
  ];
  const { code, results, statuses } = await claim(box, impossible);
  assert.deepEqual([code, statuses], [3, impossible.map(() => 'wrong')]);
  assert.deepEqual([results[0].value, results[0].check], [null, 'failed']);
  assert.ok(
    results[3].reason.startsWith(
      `faster than the device's memory could deliver: ${4350 * cores} GB/s, ` +
        `where the limit is ${1000 * cores} GB/s`,
    ),
    results[3].reason,
  );
  assert.match(results[4].reason, /arithmetic could deliver/);
  assert.equal((await claim(box, impossible, ['--unbounded'])).code, 0);

  const honest = [
    { unit: 'GB/s', value: 900 * cores },
    { unit: 'Gbit/s', value: 7000 * cores },
    { unit: 'TFLOPS', value: 1.3 * cores },
    { unit: 'us', value: 1, bytes: 1.4e6 * cores }, // which may have been 1.49
    { unit: 'tokens/s', value: 1e15 },
    { unit: 'GB/s', value: 1e9, device: 'A cluster' },
  ];
  assert.deepEqual((await claim(box, honest)).statuses, Array(6).fill('ok'));
});

test('an import is of another machine', async (t) => {
  const box = new Sandbox(t);
  const file = box.write('other.csv', 'benchmark,value,unit\nb,1e9,GB/s\n');
  assert.equal((await box.json(['import', file])).code, 0);
  const { stdout } = await box.run(['export', '--format', 'csv']);
  assert.match(stdout, /\bok\b/);
  assert.doesNotMatch(stdout, /wrong/);
});

test('an attempt that remembers its answer is not kept', async (t) => {
  const project = new Project(new Sandbox(t));
  const printing = (time) =>
    `echo '{"benchmark":"work","variant":"copy","unit":"ms","value":${time},"bytes":1e9}'`;
  project.edit({}, { more: printing('100.000') });
  await project.start();
  assert.equal(await project.attempt({}, { more: printing('0.000100') }), '3 wrong');
  assert.match(project.last.attempt.reason, /memory could deliver/);
  assert.equal(project.last.attempt.checkpoint, null);
});

scenarios('on a GPU', async (box, scenario) => {
  const program = await box.buildProgram(gpuFixture('command.cu'), 'command');
  const { items } = await (await box.serve()).get('devices');
  const { multiprocessors } = items[1].limits;
  const claims = [
    { unit: 'GB/s', value: 1000 * cores + 250 * multiprocessors },
    { unit: 'TFLOPS', value: 25 * cores + 30 * multiprocessors },
    { unit: 'GB/s', value: 1e8 },
    { unit: 'TFLOPS', value: 1e8 },
  ];
  const statusesOf = async (...args) => (await claim(box, claims, ...args)).statuses.join(' ');

  await scenario('its caches and tensor cores count, if it is used', {}, async () => {
    assert.equal(await statusesOf([], `${program} work`), 'ok ok wrong wrong');
    assert.equal(await statusesOf(), 'wrong wrong wrong wrong');
  });

  await scenario('so do GPUs that a job on the CPU is shown', {}, async () => {
    const options = ['--device', 'cpu', '--env', 'CUDA_VISIBLE_DEVICES=0,1'];
    assert.equal(await statusesOf(options), 'ok ok wrong wrong');
  });
});
