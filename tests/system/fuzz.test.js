// The fuzz targets, on a few seeded mutations. `make fuzz` is the long run.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { test } from 'node:test';

import { SEEDS } from '../fuzz/seeds.js';
import { build, Sandbox } from '../support/harness.js';

for (const [target, seeds] of Object.entries(SEEDS)) {
  test(`${target} survives mutations`, (t) => {
    const box = new Sandbox(t);
    const files = seeds.map((seed, i) => box.write(`seed-${i}`, seed));
    const env = { ...box.env, FUZZ_TARGET: target, FUZZ_DATA: box.data };
    assert.equal(
      String(execFileSync(join(build, 'mutator'), files, { env })),
      `${150 * seeds.length} inputs\n`,
    );
  });
}
