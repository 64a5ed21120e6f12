// Studies of invented results whose answers can be worked out by hand.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { assertProblem, result } from '../support/api.js';
import { GpuSandbox } from '../support/gpu.js';
import { eventually, needsToolkit, Sandbox } from '../support/harness.js';

const SIZES = [1e2, 1e3, 1e4, 1e5, 1e6];

function near(actual, expected) {
  assert.ok(Math.abs(actual / expected - 1) < 1e-6, `${actual} is not ${expected}`);
}

async function storeWith(t, ...runs) {
  const box = new Sandbox(t);
  const daemon = await box.serve();
  for (const run of runs) await daemon.post('runs', run);
  const study = (...options) => box.json(['study', 'sum', ...options]);
  return { box, daemon, study };
}

/** The CPU takes 100 + n. The GPU takes `fixed` + n / 10, and an upload of 2n. */
function race(fixed) {
  const sized = (n, fields) => result({ params: { n, dim: 3 }, bytes: 4 * n, ...fields });
  const onGpu = (n) => {
    const phases = { upload: 2 * n, submit: fixed, kernel: n / 10, readback: 0 };
    return sized(n, { variant: 'fast', value: n / 10, phases });
  };
  const wrong = (n) => sized(n, { variant: 'broken', status: 'wrong' });
  return [
    { device: 'Xeon', results: SIZES.map((n) => sized(n, { variant: 'loop', value: 100 + n })) },
    { device: 'Card', results: [...SIZES.map(onGpu), ...SIZES.map(wrong)] },
  ];
}

test('a crossover, its fits, and a bus that leaves nothing to gain', async (t) => {
  const { box, study } = await storeWith(t, ...race(45_100));
  const { axis, crossover } = await study();
  const [sent, resident] = crossover;
  assert.deepEqual(
    [axis, sent.params, sent.outcome, sent.reason],
    ['n', { dim: 3 }, 'never', 'bandwidth'],
  );
  assert.deepEqual([sent.smallest_batch, resident.outcome], [null, 'crosses']);
  near(resident.size, 50_000);
  assert.ok(Math.abs(resident.smallest_batch - 50_000) <= 1);
  near(resident.gpu_fit.fixed, 45_100);
  near(resident.gpu_fit.per_byte, 0.025);
  near(sent.gpu_fit.per_item, 2.1);
  assert.match((await box.run(['study', 'sum'])).stdout, /The GPU wins from about n=50000:/);
});

test('a dispatch cost that the measured sizes never repay', async (t) => {
  const { study } = await storeWith(t, ...race(9_000_100));
  const [, { outcome, reason, sentence }] = (await study()).crossover;
  assert.deepEqual([outcome, reason], ['never', 'dispatch']);
  assert.match(sentence, /repaid from about n=1000000[01]\./);
});

test('without an upload time there is no answer for data that is sent', async (t) => {
  const [cpu, gpu] = race(0);
  for (const entry of gpu.results) delete entry.phases;
  const { study } = await storeWith(t, cpu, { ...gpu, device: 'NVIDIA L4' });
  const outcomes = (await study()).crossover.map(({ regime, outcome }) => [regime, outcome]);
  assert.deepEqual(outcomes, [['resident', 'always']]);
});

test('a bare model name is a GPU, and a device of unknown kind is no CPU', async (t) => {
  const on = (device, value) => ({
    device,
    results: SIZES.map((n) => result({ params: { n }, value })),
  });
  const { daemon, study } = await storeWith(t, on('EPYC', 900), on('h100', 90), on('Box', 9));
  const races = (await study()).crossover.map(({ device, sizes }) => [device, sizes[0].cpu.device]);
  assert.deepEqual(races, [['h100', 'EPYC']]);
  const { items } = await daemon.get('series?benchmark=sum');
  const kinds = Object.fromEntries(items.map((series) => [series.device, series.device_kind]));
  assert.deepEqual(kinds, { EPYC: 'cpu', h100: 'gpu', Box: null });
  assert.equal((await daemon.get(`series/${items[0].id}`)).device_kind, 'cpu');
});

test("the parts of a GPU's time add up to it", async (t) => {
  const [cpu, gpu] = race(0);
  const trips = [1000.1, 110, 50, undefined, 130];
  gpu.results = SIZES.map((n, i) => {
    const phases = { readback: 7.7, kernel: 100, submit: 30, upload: 5.3, round_trip: trips[i] };
    return result({ params: { n, dim: 3 }, value: 100, phases });
  });
  const { box, study } = await storeWith(t, cpu, gpu);
  const [sent, resident] = (await study()).crossover.map(({ sizes }) => sizes.map((s) => s.gpu));
  for (const { parts, time } of [...sent, ...resident]) {
    const sum = Object.values(parts).reduce((a, b) => a + b);
    assert.equal(sum, time);
  }
  assert.equal(Object.keys(sent[0].parts).join(), 'upload,submit,kernel,waiting,readback');
  assert.deepEqual(
    resident.map(({ parts }) => parts),
    [
      { submit: 30, kernel: 100, waiting: 870.1 },
      { submit: 10, kernel: 100 },
      { round_trip: 50 },
      { submit: 30, kernel: 100 },
      { submit: 30, kernel: 100 },
    ],
  );
  const { stdout } = await box.run(['study', 'sum']);
  assert.match(stdout, /end to end +submit +kernel +waiting +round_trip\n.* 870(\.1)? ns\n/);
});

test('a study names the other branches, and where each reading is from', async (t) => {
  const time = '2026-01-02T00:00:00Z';
  const [cpu, gpu] = race(0).map((run) => ({ ...run, branch: 'main', commit: 'c1', time }));
  const others = [
    { ...cpu, branch: 'fix', commit: 'c2' },
    { ...cpu, branch: 'tried', purpose: 'trial' },
    { branch: 'elsewhere', results: [result({ benchmark: 'other' })] },
  ];
  const { study } = await storeWith(t, cpu, gpu, ...others);
  assert.deepEqual((await study('--branch', 'fix')).branches, ['fix', 'main']);
  const { crossover, portability } = await study();
  const [first] = crossover[0].sizes;
  for (const reading of [first.cpu, first.gpu, portability.cells[0]]) {
    assert.ok(reading.result > 0);
    assert.deepEqual([Date.parse(reading.date), reading.commit], [Date.parse(time), 'c1']);
  }
});

test('a prediction says whether it came first', async (t) => {
  const { box, daemon, study } = await storeWith(t);
  await study('--predict', '1e4', '--regime', 'resident', '--note', 'launches cost 9 µs');
  for (const run of race(45_100)) await daemon.post('runs', run);
  await study('--predict', 'never');
  const { predictions } = await study();
  assert.deepEqual(
    predictions.map(({ size, beforehand }) => [size, beforehand]),
    [
      [1e4, true],
      [null, false],
    ],
  );
  assert.match((await box.run(['study', 'sum'])).stdout, /resident: from 10000\. launches cost/);
  assert.equal((await study('--predict', 'soon')).code, 2);
});

test('the roofline names each bound, and needs the ceilings', async (t) => {
  const work = { memory: [1e6, 1e6, 2e4], compute: [1e3, 9e6, 1e4], launch: [10, 10, 2000] };
  const results = Object.entries(work).map(([variant, [bytes, flops, value]]) =>
    result({ variant, bytes, flops, value }),
  );
  const { daemon, study } = await storeWith(t, { device: 'Card', results });
  assert.match((await study()).roofline[0].missing, /warptrend run ceilings/);

  const limit = (name, fields) =>
    result({ benchmark: 'ceilings', params: { limit: name }, ...fields });
  const ceilings = [
    limit('read', { bytes: 90e6, value: 1e6 }),
    limit('read', { variant: 'cached', bytes: 1e3, value: 1 }),
    limit('copy', { bytes: 100e6, value: 1e6 }),
    limit('fma', { flops: 1e9, value: 1e6 }),
    limit('launch', { value: 2000 }),
  ];
  await daemon.post('runs', { device: 'Card', results: ceilings });
  const [roof] = (await study()).roofline;
  assert.deepEqual(roof.ceilings, { bandwidth: 100, flops: 1000, transfer: null, launch: 2000 });
  assert.deepEqual(
    roof.variants.map(({ bound, share, go }) => [bound, share, go]),
    [
      ['memory', 0.5, true],
      ['compute', 0.9, false],
      ['launch', 1, false],
    ],
  );
});

function contest(device, day, times) {
  const results = Object.entries(times).map(([variant, value]) =>
    result({ variant, params: { n: 1, ...(variant === 'b' && { block: 64 }) }, value }),
  );
  return { device, commit: `c${day}`, time: `2026-01-0${day}T00:00:00Z`, results };
}

test('winners, efficiencies, trade-offs and a change of winner', async (t) => {
  const { box, study } = await storeWith(
    t,
    contest('GPU 1', 2, { a: 100, b: 200 }),
    contest('GPU 1', 1, { a: 300, b: 200 }),
    contest('GPU 2', 2, { a: 400, b: 100 }),
    contest('GPU 3', 2, { a: 100, b: 101 }),
  );
  const { cells, variants, trade_offs, winner_changes } = (await study()).portability;
  assert.deepEqual(
    cells.map(({ variant, decided }) => [variant, decided]),
    [
      ['a', true],
      ['b block=64', true],
      ['a', false],
    ],
  );
  near(variants[0].harmonic_mean, 3 / (1 + 4 + 1));
  const [{ helps, helped_ratio, hurts, hurt_ratio }] = trade_offs;
  assert.deepEqual([helps, helped_ratio, hurts, hurt_ratio], ['GPU 2', 0.25, 'GPU 1', 2]);
  assert.deepEqual(
    winner_changes.map(({ from, variant, commit }) => [from, variant, commit]),
    [['b block=64', 'a', 'c2']],
  );

  const { dispatch } = JSON.parse((await box.run(['study', 'sum', '--dispatch'])).stdout);
  assert.deepEqual([dispatch[1].variant, dispatch[1].tuning], ['b', { block: 64 }]);
  assert.equal((await study('--commit', 'c1')).portability.cells[0].variant, 'b block=64');
});

test("only one branch's current, tracked, included results can win", async (t) => {
  const run = (variant, value, about) => ({
    branch: 'main',
    time: '2026-03-01T00:00:00Z',
    results: [result({ variant, value })],
    ...about,
  });
  const { box, daemon, study } = await storeWith(
    t,
    run('excluded', 1),
    run('old', 2, { time: '2025-03-01T00:00:00Z' }),
    run('trial', 3, { purpose: 'trial' }),
    run('slow', 4, { branch: 'pr-7', time: '2026-03-02T00:00:00Z' }),
    run('unnamed', 5, { branch: null }),
    run('honest', 100, { time: '2026-02-20T00:00:00Z' }),
    run('slow', 200),
  );
  await daemon.post('results/1/exclude', { reason: 'a wrong clock' });
  const { branch, outdated, portability } = await study();
  const [{ variant, runner_up }] = portability.cells;
  assert.deepEqual([branch, variant, runner_up], ['main', 'honest', 'slow']);
  assert.deepEqual([portability.dispatch[0].variant, outdated[0].variant], ['honest', 'old']);
  assert.match((await box.run(['study', 'sum'])).stdout, /results on main.* by their median time/);
  assert.equal((await study('--branch', 'pr-7')).portability.cells[0].time, 4);
});

test('a trunk that was left behind is not studied', async (t) => {
  const run = (benchmark, branch, days) => ({
    branch,
    time: 1.75e9 - days * 86400,
    results: [result({ benchmark })],
  });
  const { box } = await storeWith(
    t,
    ...[400, 401].map((days) => run('renamed', 'master', days)),
    run('renamed', 'main', 0),
    ...[2, 3].map((days) => run('lately', 'main', days)),
    run('lately', 'trunk', 0),
    run('unnamed', 'main', 400),
    run('unnamed', null, 0),
    run('quiet', 'main', 400),
    run('quiet', 'pr-7', 0),
  );
  const expected = { renamed: 'main', lately: 'trunk', unnamed: null, quiet: 'main' };
  for (const [benchmark, branch] of Object.entries(expected)) {
    assert.equal((await box.json(['study', benchmark])).branch, branch, benchmark);
  }
});

test('a study without times says why', async (t) => {
  const { box } = await storeWith(
    t,
    { results: [result({ benchmark: 'copy', unit: 'GB/s' })] },
    { purpose: 'trial', results: [result()] },
  );
  const said = async (benchmark) => (await box.run(['study', benchmark])).stderr;
  assert.match(await said('copy'), /ranks times, but copy is measured in GB\/s/);
  assert.match(await said('sum'), /leaves out trials/);
  assert.match(await said('absent'), /no tracked times of absent in the project default match$/m);
});

test('the crossover races the winners', async (t) => {
  const [cpu, gpu] = race(45_100);
  const rival = (n) =>
    result({
      variant: 'rival',
      params: { n, dim: 3 },
      value: n / 5,
      phases: { upload: 1, round_trip: n / 4 },
    });
  const { study } = await storeWith(t, cpu, {
    ...gpu,
    results: [...gpu.results, ...SIZES.map(rival)],
  });
  const { crossover, portability } = await study();
  const entrants = crossover.flatMap(({ sizes }) => sizes.map((row) => row.gpu));
  const winners = portability.cells.filter(({ device }) => device === 'Card');
  assert.deepEqual(
    new Set([...entrants, ...winners].map(({ variant }) => variant)),
    new Set(['fast']),
  );
});

test('a result without the size does not make the sizes compete', async (t) => {
  const sized = [1, 1000].map((n) => result({ variant: 'a', params: { n }, value: n }));
  const { study } = await storeWith(t, { results: [result({ variant: 'b' }), ...sized] });
  assert.deepEqual(
    (await study()).portability.cells.map(({ params }) => params),
    [{}, { n: 1 }, { n: 1000 }],
  );
});

test('a commit that helps one device and hurts another is listed', async (t) => {
  const nights = [...Array(14).keys()].flatMap((night) =>
    Object.entries({ A: 50, B: 200 }).map(([device, after]) => ({
      device,
      commit: `c${night}`,
      time: 1.7e9 + night * 86400,
      results: [result({ value: (night < 8 ? 100 : after) + (night % 3) / 10 })],
    })),
  );
  const { daemon } = await storeWith(t, ...nights);
  const { commit, helps, hurts } = await eventually(
    async () => (await daemon.get('study?benchmark=sum')).portability.trade_offs[0],
    'the detector',
  );
  assert.deepEqual([commit, helps, hurts], ['c8', 'A', 'B']);
});

test('conversions and twins', async (t) => {
  const results = [
    result({ variant: 'plain', value: 100 }),
    result({ variant: 'packed', value: 60, phases: { conversion: 410 } }),
    result({ variant: 'padded', value: 100, phases: { conversion: 1 } }),
    result({ variant: 'generic', value: 125, twin: 'plain' }),
  ];
  const { daemon, study } = await storeWith(t, { results });
  const { conversions, twins } = await study();
  assert.deepEqual(
    conversions.map(({ uses }) => uses),
    [11, null],
  );
  assert.deepEqual([twins[0].twin, twins[0].ratio, twins[0].decided], ['plain', 1.25, true]);
  assertProblem(await daemon.request('GET', 'study?benchmark=none'), 404);
  assertProblem(await daemon.request('GET', 'study?benchmark=sum&axis=n'), 400, /numeric param/);
});

const COPY = `#include "warptrend.h"
#include <unistd.h>
struct copy { const int *x; int *y, *kept; };
WT_BENCHMARK(copy) { WT_INPUT(x, 1); WT_OUTPUT(y, 1); }
WT_REFERENCE(copy) { *p->y = *p->x; }
WT_CONFIGURE(copy, v) { WT_SCRATCH(kept, 1); }
`;

test('a conversion is timed apart, but an attempt cannot hide its work there', async (t) => {
  const box = new Sandbox(t);
  box.write('copy.c', `${COPY}WT_CPU_VARIANT(copy, v) { usleep(200); *p->y = *p->x; }`);
  assert.equal((await box.run(['opt', 'start', 'copy.c'])).code, 0);
  const converter = 'WT_CONVERT(copy, v) { usleep(3000); *p->kept = *p->x; }\n';
  box.write('copy.c', `${COPY}${converter}WT_CPU_VARIANT(copy, v) { *p->y = *p->kept; }`);
  const [{ status, value, phases }] = (await box.json(['run', 'copy.c', '--max-time', '0.02']))
    .results;
  assert.deepEqual([status, phases.conversion > 3e6, value < 3e6], ['ok', true, true]);
  assert.equal((await box.run(['opt', 'try', '-m', 'hide it'])).code, 1);
});

test(
  'results from a GPU have every phase that a study needs',
  { skip: needsToolkit },
  async (t) => {
    const box = new GpuSandbox(t);
    const options = [
      '--variant',
      'arrays',
      '--variant',
      'soa',
      '--param',
      'n=64,512',
      '--max-time',
      '0.01',
    ];
    const { results } = await box.json(['run', 'particles', ...options]);
    const { phases, kernels } = results.find(({ variant }) => variant === 'arrays');
    const measured = Object.keys(phases).filter((name) => phases[name] > 0);
    assert.deepEqual(measured.sort(), [
      'allocation',
      'conversion',
      'kernel',
      'readback',
      'round_trip',
      'submit',
      'upload',
    ]);
    assert.deepEqual(
      kernels.map(({ name }) => name.includes('particles_arrays')),
      [true],
    );
    const { crossover } = await box.json(['study', 'particles']);
    assert.deepEqual(
      crossover.map(({ regime, sizes }) => [regime, sizes.length]),
      [
        ['sent', 2],
        ['resident', 2],
      ],
    );
  },
);
