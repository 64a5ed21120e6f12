// What the checks of pq_scan and graph_search accept and reject, and what their studies answer.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';

import { assertStatus, GpuSandbox } from '../support/gpu.js';
import { needsToolkit, root, Sandbox } from '../support/harness.js';

const OPENMP = '// warptrend: cflags = -fopenmp\n// warptrend: ldflags = -fopenmp\n';

const paramsOf = (...params) => params.flatMap((param) => ['--param', param]);

/** Checks `variants`, each a name with its code and the reason for which it must be wrong, or none. */
async function assertVerdicts(t, name, helpers, variants, options) {
  const box = new Sandbox(t);
  const original = JSON.stringify(join(root, 'kernels/suite', name, `${name}.c`));
  const added = Object.entries(variants).map(
    ([variant, [code]]) => `WT_CPU_VARIANT(${name}, ${variant}) { ${code} }\n`,
  );
  const file = box.write('more.c', `${OPENMP}#include ${original}\n${helpers}\n${added.join('')}`);
  const chosen = Object.keys(variants).flatMap((variant) => ['--variant', variant]);
  const { results, stderr } = await box.json(['run', file, '--check-only', ...chosen, ...options]);
  for (const [variant, [, reason]] of Object.entries(variants)) {
    const own = results.filter((result) => result.variant === variant);
    assert.ok(own.length > 0, stderr);
    for (const result of own) {
      assertStatus(result, reason ? 'wrong' : 'ok');
      assert.match(result.reason ?? '', reason ?? /^$/);
    }
  }
}

// Adds the parts from the last, and gives a tie to the later code.
const BACKWARDS = `
static void backwards(const struct pq_scan *p, int64_t first, uint32_t kept_bits) {
  for (int64_t query = 0; query < p->batch; query++) {
    float table[TABLE_SIZE];
    uint32_t bits[TABLE_SIZE];
    fill_table(p, query, table);
    memcpy(bits, table, sizeof bits);
    for (int i = 0; i < TABLE_SIZE; i++) bits[i] &= kept_bits;
    memcpy(table, bits, sizeof bits);
    int64_t list[K];
    clear(list);
    for (int64_t i = first; i < p->n; i++) {
      float total = 0;
      for (int part = PARTS - 1; part >= 0; part--)
        total += table[part * CENTROIDS + p->codes[i * PARTS + part]];
      offer(list, key_of(total, p->n - 1 - i));
    }
    answer_all(p, query, list);
    for (int k = 0; k < wt_min(K, p->n); k++)
      p->nearest[query * K + k] = p->n - 1 - p->nearest[query * K + k];
  }
}`;

test('pq_scan allows for ties and rounding, and for nothing else', async (t) => {
  const right = 'backwards(p, 0, ~0U);';
  const variants = {
    other_order: [right],
    short_tables: ['backwards(p, 0, ~0U << 13);', /distances\[\d+\]/],
    loses_a_code: ['backwards(p, p->n > K, ~0U);', /distances\[\d+\]/],
    repeats_a_tie: [
      `${right} if (p->n && p->distances[0] == p->distances[1]) p->nearest[1] = p->nearest[0];`,
      /nearest\[1\] names the code \d+ a second time/,
    ],
    other_codes: [
      `${right} int32_t a = p->nearest[0]; p->nearest[0] = p->nearest[6]; p->nearest[6] = a;`,
      /nearest\[0\] is the code \d at a distance of/,
    ],
    past_the_end: [`${right} p->nearest[0] = p->n;`, /nearest\[0\] is 0, with 0 codes/],
  };
  await assertVerdicts(t, 'pq_scan', BACKWARDS, variants, paramsOf('n=3000', 'batch=3'));
});

// Takes the generator's beam less `cut`, in timed cases alone, so that those are what must object.
const NARROWER = `
static void narrower(const struct graph_search *p, int cut, bool is_sharded) {
  cut = p->n > 1000 ? cut : 0;
  for (int64_t query = 0; query < p->queries_per_call; query++) {
    const int8_t *point = p->queries + query * DIM;
    int64_t best[K], more[K];
    list_clear(best, K);
    for (int shard = 0; is_sharded && shard < SHARDS; shard++) {
      search(shard_graph(p, shard), point, *p->shard_beam - cut, more);
      for (int k = 0; k < K; k++) list_offer(best, K, more[k]);
    }
    if (!is_sharded) search(whole_graph(p), point, *p->beam - cut, best);
    answer(p, query, best);
  }
}`;

test('graph_search gives each walk the least beam that reaches the recall', async (t) => {
  const right = 'narrower(p, 0, false);';
  const short = /finds \d+ of the 640 true neighbours, which is short of a recall of 0.9/;
  const variants = {
    whole: [right],
    sharded: ['narrower(p, 0, true);'],
    whole_less: ['narrower(p, 1, false);', short],
    sharded_less: ['narrower(p, 1, true);', short],
    repeats: [`${right} p->nearest[1] = p->nearest[0];`, /answer has already/],
    invents: [`${right} p->nearest[0] = p->n;`, /is 7, which is no node/],
    pads: [`${right} if (p->n < K) p->nearest[K - 1] = 0;`, /must be -1/],
    unsorted: [
      `${right} int32_t a = p->nearest[0]; p->nearest[0] = p->nearest[5]; p->nearest[5] = a;`,
      /nearer than the node before it/,
    ],
  };
  const options = paramsOf('n=4000', 'queries_per_call=64', 'batch=1');
  await assertVerdicts(t, 'graph_search', NARROWER, variants, options);
});

test('graph_search refuses a case that it could not judge fairly', async (t) => {
  const box = new Sandbox(t);
  const refusals = {
    'recall=95': /recall must be above 0 and at most 1/,
    'batch=1024': /queries_per_call=256 is not a whole number of batches of 1024/,
  };
  for (const [param, message] of Object.entries(refusals)) {
    const { code, stderr } = await box.run(['run', 'graph_search', '--param', param]);
    assert.notEqual(code, 0);
    assert.match(stderr, message);
  }
});

test('pq_scan declares its tables and additions as its work', async (t) => {
  const options = ['--device', 'cpu', '--check-only', ...paramsOf('n=100', 'batch=2')];
  const { results } = await new Sandbox(t).json(['run', 'pq_scan', ...options]);
  assert.equal(results.length, 4);
  for (const { bytes, flops } of results) {
    assert.deepEqual([bytes, flops], [1600 + 131072 + 2 * (512 + 256), 2 * (98304 + 1500)]);
  }
});

// `--param n=` reaches the whole suite, so one benchmark's limit must not fail the run.
for (const [name, params, reason] of [
  ['graph_search', ['n=1048576'], /its graphs have 1 to 524288 vectors/],
  ['graph_search', ['n=0'], /its graphs have 1 to 524288 vectors/],
  ['pq_scan', ['n=67108864', 'batch=256'], /too slow to check/],
]) {
  test(`${name} skips ${params}, and says why`, async (t) => {
    const options = ['--device', 'cpu', ...paramsOf(...params)];
    const { code, stderr, results } = await new Sandbox(t).json(['run', name, ...options]);
    assert.equal(code, 0, stderr);
    assert.ok(results.length > 0);
    for (const result of results) {
      assertStatus(result, 'skipped');
      assert.match(result.reason, reason);
    }
  });
}

test('one GPU thread is spared a call of many batches', { skip: needsToolkit }, async (t) => {
  const params = paramsOf('n=12', 'queries_per_call=33', 'batch=1,33', 'recall=0.9');
  const options = ['--check-only', '--variant', 'thread', ...params];
  const { results } = await new GpuSandbox(t).measure('graph_search', options);
  assert.deepEqual(
    results.map(({ status, reason }) => reason ?? status),
    ['too slow past 32 batches in a call; lower queries_per_call', 'ok'],
  );
});

async function studyOnBoth(t, name, cpuVariant, gpuVariant, params) {
  const box = new GpuSandbox(t);
  for (const [device, variant] of [
    ['cpu', cpuVariant],
    ['0', gpuVariant],
  ]) {
    const options = ['--device', device, '--variant', variant, '--max-time', '0.002', ...params];
    const { code, stderr } = await box.run(['run', name, ...options]);
    assert.equal(code, 0, stderr);
  }
  return box.json(['study', name]);
}

test("pq_scan's crossover is over the batch", { skip: needsToolkit }, async (t) => {
  const params = paramsOf('n=40', 'batch=1,2');
  const { axis, crossover } = await studyOnBoth(t, 'pq_scan', 'fused', 'shared_fused', params);
  assert.equal(axis, 'batch');
  assert.deepEqual(
    crossover.map(({ regime, sizes }) => `${regime} ${sizes.map(({ size }) => size)}`),
    ['sent 1,2', 'resident 1,2'],
  );
});

test("graph_search's study has both devices at each recall", { skip: needsToolkit }, async (t) => {
  const params = paramsOf('n=40', 'queries_per_call=2', 'batch=1,2');
  const { latency } = await studyOnBoth(t, 'graph_search', 'plain', 'warp', params);
  assert.deepEqual(
    latency.map(({ params, points }) => `${params.recall}: ${points.length}`),
    ['0.9: 4', '0.99: 4'],
  );
});
