// Nights over a CUDA kernel, on a card with an idle tenant and a power cap.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';

import { query } from '../support/database.js';
import { assertStatus, gpuBenchmark, GpuSandbox } from '../support/gpu.js';
import { needsToolkit } from '../support/harness.js';
import { gitIn } from '../support/programs.js';

const source = (microseconds) => `#include "${gpuBenchmark('spin.cuh')}"
#include "warptrend.h"
struct nightly { const float *x; float *y; };
WT_BENCHMARK(nightly) { WT_INPUT(x, 1); WT_OUTPUT(y, 1); }
WT_REFERENCE(nightly) { *p->y = *p->x; }
WT_GPU_VARIANT(nightly, plain) { spin_then_copy<<<1, 1, 0, run->stream>>>(${microseconds}, p->x, p->y); }
`;

test("a watch's nights on an ordinary machine", { skip: needsToolkit }, async (t) => {
  const box = new GpuSandbox(t);
  box.set('tenants', 1);
  box.set('power-cap', 500);
  box.write('repo/nightly.cu', source(100));
  const git = gitIn(join(box.dir, 'repo'));
  git.commit('First');
  await box.json(['watch', 'add', 'repo', 'nightly.cu', '--repeat', '1']);

  async function night() {
    const { results, stderr } = await box.json(['watch', 'run', 'repo']);
    assertStatus(results[0], 'ok');
    const { items } = await box.json(['regressions', '--all', '--kind', 'all']);
    return { stderr, found: items.map(({ kind, state, commit }) => [kind, state, commit]) };
  }

  /** Makes the history so far that of an older method, which read `factor` times as long. */
  function backdate(factor) {
    const sql = `UPDATE runs SET environment = json_remove(environment, '$.method_version');
      UPDATE results SET value = value * ${factor};`;
    query(box, sql);
  }

  await t.test('an upgrade that moves the times raises nothing', async () => {
    for (let i = 0; i < 9; i++) await night();
    backdate(0.7);
    const { found, stderr } = await night();
    assert.deepEqual(found, []);
    assert.match(stderr, /against \w+: .* same/);
    assert.deepEqual((await night()).found, []);
  });

  await t.test('nor does it hide a slowdown of the same night', async () => {
    backdate(1.5);
    git.commit('Harmless');
    box.write('repo/nightly.cu', source(150));
    const slower = git.commit('Slower');
    git.commit('Harmless too');
    assert.deepEqual((await night()).found, [['slower', 'confirmed', slower]]);
  });
});
