// main.js DIRECTORY SECONDS [TARGET...]: runs DIRECTORY/fuzzer on each target for that long.
import { spawnSync } from 'node:child_process';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

import { SEEDS } from './seeds.js';

const [directory, seconds, ...chosen] = process.argv.slice(2);

for (const target of chosen.length > 0 ? chosen : Object.keys(SEEDS)) {
  const [corpus, data] = [join(directory, 'corpus', target), join(directory, `data-${target}`)];
  rmSync(data, { recursive: true, force: true });
  mkdirSync(corpus, { recursive: true });
  for (const [i, seed] of SEEDS[target].entries()) writeFileSync(join(corpus, `seed-${i}`), seed);

  const options = [`-max_total_time=${seconds}`, '-timeout=10', `-artifact_prefix=${directory}/`];
  const { status, stderr } = spawnSync(join(directory, 'fuzzer'), [...options, corpus], {
    env: { ...process.env, FUZZ_TARGET: target, FUZZ_DATA: data, G_SLICE: 'always-malloc' },
    encoding: 'utf8',
    maxBuffer: Infinity,
  });
  const lines = stderr.trim().split('\n');
  console.log(
    `${target}: ${
      status === 0
        ? lines.at(-1)
        : lines
            .filter((line) => !line.startsWith('#'))
            .slice(-60)
            .join('\n')
    }`,
  );
  if (status !== 0) process.exitCode = 1;
}
