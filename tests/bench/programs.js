// The library of timed functions, and the Google Benchmark program that calls it too.
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';

import { build } from '../support/harness.js';

const programs = join(build, 'bench');

export const LINK_TIMED = ['-ltimed', `--ldflag=-L${programs}`, `--ldflag=-Wl,-rpath,${programs}`];

/** The real time of each repetition, in nanoseconds. */
export async function runGoogleBenchmark(name, n, ...flags) {
  const args = [name, String(n), '--benchmark_format=json', ...flags];
  const { stdout } = await promisify(execFile)(join(programs, 'google-benchmark'), args);
  return JSON.parse(stdout)
    .benchmarks.filter(({ run_type }) => run_type === 'iteration')
    .map(({ real_time }) => real_time);
}
