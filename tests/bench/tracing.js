// What a range costs the traced program, and what summarising a million costs us.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

import { toolkit } from '../support/gpu.js';
import { root } from '../support/harness.js';
import { quantile } from './figures.js';

export async function* measureTracing(sandbox) {
  const source = join(root, 'tests/bench/ranges.c');
  execFileSync('cc', ['-O2', `-I${toolkit}/include`, source, '-o', join(sandbox.dir, 'ranges')]);
  const rounds = [];
  for (let round = 0; round < 5; round++) {
    const spent = [];
    let counted;
    for (const count of ['100000', '1000000']) {
      const start = performance.now();
      const { results } = await sandbox.json([
        'exec',
        'r',
        '--trace',
        '--',
        './ranges',
        count,
        'cost',
      ]);
      spent.push(performance.now() - start - results[0].value / 1e6);
      counted = results[0].ranges[0].count;
    }
    const [range, clocks] = JSON.parse(readFileSync(join(sandbox.dir, 'cost'), 'utf8'));
    rounds.push({
      range,
      ratio: range / clocks,
      growth: spent[1] / spent[0],
      time: spent[1],
      counted,
    });
  }
  const [range, ratio, growth, time] = ['range', 'ratio', 'growth', 'time'].map((key) =>
    quantile(
      rounds.map((one) => one[key]),
      0.5,
    ),
  );
  yield {
    what: 'an NVTX range',
    target: 'at most 150 ns, or 2.5 times two clock reads',
    measured: `${range.toFixed(0)} ns; ${ratio.toFixed(2)} times`,
    met: range <= 150 || ratio <= 2.5,
  };
  yield {
    what: 'summary and timeline of a million ranges, over 100,000',
    target: 'exact, and about 10',
    measured: `${growth.toFixed(1)} (${(time / 1000).toFixed(1)} s)`,
    met: growth < 13 && rounds.every(({ counted }) => counted === 1e6),
  };
}
