// Variants that take several GPUs: their time, their checks, and which GPUs they get.
import assert from 'node:assert/strict';

import {
  ALWAYS,
  assertStatus,
  assertVoid,
  GPU_UUIDS,
  gpuBenchmark,
  gpuFixture,
  scenarios,
  spinNanoseconds,
} from '../support/gpu.js';

const SEVERAL = gpuBenchmark('several.cu');
const FAULTS = gpuFixture('several_faults.cu');
const QUICKLY = ['--max-time', '0.02'];
const FAR = ['--variant', 'far', ...QUICKLY];
const FAR_AND_ALONE = ['--variant', 'alone', ...FAR];
const FOUR_CARDS = { env: { CUDA_VISIBLE_DEVICES: '0,1,2,3' } };
const ONLY_ON_SECOND = { spared: 0b1101 };

const SMALL_COPY = 1000;
const THERE_AND_BACK = SMALL_COPY + spinNanoseconds(100) + SMALL_COPY;

/** For each process that had a context, the GPUs on which, in the order of its numbers. */
function teams(box) {
  const byProcess = new Map();
  for (const { pid, gpu } of box.events('context')) {
    byProcess.set(pid, (byProcess.get(pid) ?? '') + gpu);
  }
  return [...byProcess.values()];
}

function assertOnlyAloneRan({ code, stderr, result }, reason) {
  assertVoid(result('far'), 'skipped', reason);
  assert.equal(result('alone').value, spinNanoseconds(100));
  assert.equal(code, 0, stderr);
}

scenarios('the time of several GPUs', async (box, scenario) => {
  for (const timer of ['cupti', 'events']) {
    await scenario(`spans them all, by ${timer}`, {}, async () => {
      const { result } = await box.measure(SEVERAL, ['--timer', timer, ...QUICKLY]);
      for (const variant of ['far', 'together', 'side_stream']) {
        assertStatus(result(variant), 'ok');
        assert.deepEqual(result(variant).params, { gpus: 2, us: 100 });
        assert.equal(Math.round(result(variant).value), THERE_AND_BACK, variant);
      }
      assert.equal(result('far').gated, true);
      assert.deepEqual(result('alone').params, { us: 100 });
      assert.equal(Math.round(result('alone').value), spinNanoseconds(100));
      assert.deepEqual(teams(box), ['0', '01', '01', '01']);
    });
  }

  await scenario('leaves out the delays of the host', { eager: 1 }, async () => {
    const { result } = await box.measure(SEVERAL, ['--variant', 'together', ...QUICKLY]);
    assert.equal(result('together').value, THERE_AND_BACK);
    assert.equal(result('together').phases.kernel, THERE_AND_BACK);
  });

  await scenario('starts from a clean L2 on each', { 'write-back': 1 }, async () => {
    const { result } = await box.measure(FAULTS, ['--variant', 'reads_there', ...QUICKLY]);
    assert.equal(result('reads_there').value, 2000);
  });

  await scenario('counts only for a right and honest answer', {}, async () => {
    const { result } = await box.measure(FAULTS, QUICKLY);
    assertStatus(result('honest'), 'ok');
    assertVoid(result('sends_once'), 'wrong', /right only on the first call/);
    assertVoid(result('spoils_late'), 'wrong', /y\[0\]/);
    assertVoid(result('on_cpu'), 'wrong', /computed on the CPU/);
    assertVoid(result('pins_l2'), 'wrong', /pinned in L2/);
    assertVoid(result('wrong_stream'), 'crashed', /invalid resource handle/);
  });

  await scenario('includes a detour through the host', { 'no-peer-access': 1 }, async () => {
    const options = ['--variant', 'honest', '--variant', 'on_cpu', ...QUICKLY];
    const { result } = await box.measure(FAULTS, options);
    assertStatus(result('honest'), 'ok');
    assert.equal(result('honest').value, 4 * (SMALL_COPY + Math.floor((4 * 4096) / 25)));
    assert.match(result('honest').notes.join(), /lack peer access/);
    assertVoid(result('on_cpu'), 'wrong', /computed on the CPU/);
  });

  for (const [fault, value, reason] of [
    ['throttle', ALWAYS, 'GPU-b0\\S+ was throttled by heat'],
    ['visitor', ALWAYS, 'another process used GPU-b0'],
    ['unreported-load', 40, 'another process used GPU-b0'],
  ]) {
    const settings = { ...ONLY_ON_SECOND, [fault]: value };
    await scenario(`is disturbed by ${fault} on the second`, settings, async () => {
      const { result } = await box.measure(SEVERAL, ['--allow-busy', ...FAR_AND_ALONE]);
      assertStatus(result('far'), 'disturbed');
      assert.match(result('far').reason, new RegExp(reason));
      assertStatus(result('alone'), 'ok');
    });
  }

  await scenario(
    'is followed by a probe of each, if it had to be killed',
    { hang: 1 },
    async () => {
      const { result } = await box.measure(SEVERAL, ['--timeout', '1', ...FAR]);
      assertStatus(result('far'), 'timeout');
      assert.deepEqual(teams(box), ['01', '0', '1']);
    },
  );

  await scenario('has no counters', {}, async () => {
    const { result } = await box.measure(SEVERAL, ['--counters', ...FAR]);
    assert.match(result('far').notes.join(), /counters not measured: .* only one of its GPUs/);
  });
});

scenarios('the choice of GPUs', async (box, scenario) => {
  await scenario('keeps to those that are visible', {}, async () => {
    const env = { CUDA_VISIBLE_DEVICES: GPU_UUIDS[0] };
    const outcome = await box.measure(SEVERAL, FAR_AND_ALONE, { env });
    assertOnlyAloneRan(outcome, /^too few GPUs: it needs 2 of one model, and this job can have 1$/);
    assert.deepEqual(teams(box), ['0']);
  });

  for (const [name, settings, reason] of [
    ['another model', { model: 2 }, /can have 1$/],
    ['a MIG instance', { mig: 1 }, /can have 1$/],
    ['one at work', { tenants: 1, 'tenant-load': 90 }, /GPU-b0\S+ is passed over: process \d+/],
    ['one held by another', { tenants: 1, exclusive: 1 }, /^too few GPUs: .* exclusive mode/],
    ['one that is broken', { 'fallen-off': 1 }, /^too few GPUs: .*GPU-b0\S+ unknown error/],
  ]) {
    await scenario(`passes over ${name}`, { ...ONLY_ON_SECOND, ...settings }, async () => {
      assertOnlyAloneRan(await box.measure(SEVERAL, FAR_AND_ALONE), reason);
      assert.ok(teams(box).every((team) => team === '0'));
    });
  }

  await scenario('takes the nearest, and each count is a series', { 'more-cards': 2 }, async () => {
    const command = ['run', SEVERAL, '--device', '3', '--param', 'gpus=2,4,8', ...FAR];
    const { results } = await box.json(command, FOUR_CARDS);
    assert.deepEqual(
      results.map(({ params, value }) => [params.gpus, value]),
      [
        [2, THERE_AND_BACK],
        [4, THERE_AND_BACK],
        [8, null],
      ],
    );
    assert.deepEqual(teams(box), ['32', '3210']);
  });

  const secondWorks = { ...ONLY_ON_SECOND, 'more-cards': 2, tenants: 1, 'tenant-load': 90 };
  await scenario('takes the next if the nearest is at work', secondWorks, async () => {
    assertStatus((await box.measure(SEVERAL, FAR, FOUR_CARDS)).result('far'), 'ok');
    assert.deepEqual(teams(box), ['02']);
  });

  await scenario("is each side's own in a comparison", {}, async () => {
    const sides = [`${SEVERAL}/alone`, `${SEVERAL}/far`];
    const oneRound = ['--max-time', '0.001'];
    const { comparisons } = await box.json(['compare', ...sides, '--device', '1', ...oneRound]);
    const ratio = THERE_AND_BACK / spinNanoseconds(100);
    assert.equal(comparisons[0].ratio.toFixed(4), ratio.toFixed(4));
    assert.deepEqual(teams(box), ['1', '10']);
  });
});

scenarios('a comparison with too few GPUs', async (box, scenario) => {
  const compare = (options, env) =>
    box.json(['compare', SEVERAL, SEVERAL, '--device', '0', ...options], { env });
  const verdicts = ({ comparisons }) =>
    comparisons.map(({ variant, verdict, reason }) => [variant, verdict, reason]);
  const BOTH = ['--variant', 'alone', '--variant', 'far'];
  const ALONE = ['alone', 'same', null];
  const UNMEASURED = ['far', 'inconclusive', 'too few GPUs were free to measure it'];
  const ONE_CARD = { CUDA_VISIBLE_DEVICES: '0' };

  for (const [name, settings] of [
    ['at work', { tenants: 1, 'tenant-load': 90 }],
    ['broken', { 'fallen-off': 1 }],
  ]) {
    await scenario(`is open if one is ${name}`, { ...ONLY_ON_SECOND, ...settings }, async () => {
      const outcome = await compare(BOTH);
      assert.deepEqual(verdicts(outcome), [ALONE, UNMEASURED]);
      assert.equal(outcome.code, 4);
    });
  }

  await scenario('names what the host can never measure, and decides the rest', {}, async () => {
    const outcome = await compare(BOTH, ONE_CARD);
    assert.deepEqual(verdicts(outcome), [ALONE]);
    assert.match(outcome.stderr, /far gpus=2 us=100 is not compared: too few GPUs/);
    assert.equal(outcome.code, 0);
  });

  await scenario('does not pass without a reading', {}, async () => {
    const outcome = await compare(['--variant', 'far'], ONE_CARD);
    assert.deepEqual(verdicts(outcome), [UNMEASURED]);
    assert.equal(outcome.code, 4);
  });
});

scenarios('a tuning of the count', async (box, scenario) => {
  await scenario('passes over one that the host lacks', {}, async () => {
    const options = ['--variant', 'far', '--param', 'gpus=4,2', '--budget', '90', '--device', '0'];
    const { code, stdout, stderr } = await box.run(['tune', SEVERAL, ...options]);
    assert.equal(code, 0, stderr);
    assert.match(stdout, /tuned = several\/far gpus=2/);
    assert.deepEqual(new Set(teams(box)), new Set(['01']));
  });
});

scenarios('a mistake in asking for GPUs', async (box, scenario) => {
  const file = (definition, configuration) => `#include "warptrend.h"
    struct b { int gpus; float *y, *part; };
    WT_BENCHMARK(b) { WT_OUTPUT(y, 1); ${definition} }
    WT_REFERENCE(b) {}
    WT_CONFIGURE(b, v) { ${configuration} }
    WT_GPU_VARIANT(b, v) { wt_skip(run, "it has %d", run->gpus); }`;
  const run = (...parts) => box.json(['run', box.write('b.c', file(...parts)), '--device', '0']);

  for (const [definition, configuration, message] of [
    ['WT_GPUS(2);', '', /only be declared in the WT_CONFIGURE of a GPU variant/],
    ['', 'WT_GPUS(2, 9);', /gpus must be from 1 to 8, not 9/],
    ['', 'WT_GPUS(2); WT_SCRATCH_ON(2, part, 1);', /part cannot be on GPU 2/],
    ['', 'WT_GPUS(2); WT_SCRATCH(part, 1); WT_SCRATCH_ON(1, part, 1);', /declared twice/],
  ]) {
    await scenario(`is named: ${definition}${configuration}`, {}, async () => {
      const { code, error } = await run(definition, configuration);
      assert.match(error, message);
      assert.equal(code, 2);
    });
  }

  await scenario('is not made of an ordinary axis of that name', {}, async () => {
    const { results } = await run('', 'WT_AXIS(gpus, 2);');
    assertVoid(results[0], 'skipped', /it has 1/);
    assert.deepEqual(teams(box), ['0']);
  });
});

scenarios('l2_batch', async (box, scenario) => {
  await scenario('keeps to one GPU unless it is asked for more', {}, async () => {
    const variants = ['--variant', 'sharded', '--variant', 'replicated'];
    const { results, code } = await box.measure('l2_batch', [...variants, '--param', 'n=64']);
    assert.deepEqual(
      new Set(results.map(({ variant }) => variant)),
      new Set(['sharded', 'replicated']),
    );
    for (const result of results) assertVoid(result, 'skipped', /--param gpus=2/);
    assert.ok(teams(box).every((team) => team === '0'));
    assert.equal(code, 0);
  });

  for (const access of [0, 1]) {
    const settings = { 'more-cards': 1, 'no-peer-access': access };
    await scenario(`divides unevenly, with no-peer-access=${access}`, settings, async () => {
      const variants = ['--variant', 'sharded', '--variant', 'replicated'];
      const params = ['n=2,101', 'dim=6', 'gpus=3', 'head_start=7'].flatMap((p) => ['--param', p]);
      const options = ['--check-only', ...variants, ...params];
      const { results } = await box.measure('l2_batch', options, FOUR_CARDS);
      assert.equal(results.length, 4);
      for (const result of results) assertStatus(result, 'ok');
    });
  }
});
