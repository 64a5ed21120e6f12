// Simulated years of nights, shared out among the cores.
import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';

import { build } from '../support/harness.js';

const YEARS = Number(process.env.YEARS ?? 1000);

async function simulate(first, count) {
  const env = { ...process.env, ...(existsSync('/dev/shm') && { TMPDIR: '/dev/shm' }) };
  const args = [`${first}`, `${count}`];
  const { stdout, stderr } = await promisify(execFile)(join(build, 'year'), args, { env });
  process.stderr.write(stderr);
  return JSON.parse(stdout);
}

export async function* measureYears() {
  const share = Math.ceil(YEARS / availableParallelism());
  const running = [];
  for (let done = 0; done < YEARS; done += share)
    running.push(simulate(done + 1, Math.min(share, YEARS - done)));
  const sums = {};
  for (const counts of await Promise.all(running))
    for (const [name, count] of Object.entries(counts)) sums[name] = (sums[name] ?? 0) + count;

  const { lost, innocent, repeated, slowdowns, drifts, blames, messages, ...rest } = sums;
  const faults = [
    ['slowdowns lost', lost, `${slowdowns} steps and ${drifts} drifts`],
    ['innocent commits blamed', innocent, `${blames} messages that name one`],
    ['messages sent twice', repeated, messages],
  ];
  for (const [what, count, among] of faults)
    yield { what, target: 0, measured: `${count} of ${among}`, met: count === 0 };
  for (const [name, count] of Object.entries(rest))
    yield {
      what: name.replace(/[A-Z]/, ' $&').toLowerCase(),
      target: '',
      measured: count,
      met: true,
    };
}
