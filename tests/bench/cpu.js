// Our CPU timer against Google Benchmark: both with default settings, in turn, on the same code.
import { join } from 'node:path';

import { root } from '../support/harness.js';
import { formatTime, quantile } from './figures.js';
import { LINK_TIMED, runGoogleBenchmark } from './programs.js';

const ROUNDS = Number(process.env.ROUNDS ?? 15);
const MOST_DISAGREEMENT = 0.03;
const MOST_WALL_RATIO = 0.5;

const CASES = [
  { label: 'short: hash of 64 B', name: 'hash', n: 64 },
  { label: 'middling: dot over 128 KiB', name: 'dot', n: 2 ** 14 },
  { label: 'memory-bound: dot over 64 MiB', name: 'dot', n: 2 ** 23 },
  { label: 'in-out: saxpy over 128 KiB', name: 'saxpy', n: 2 ** 14 },
  { label: 'short in-out: saxpy over 4 KiB', name: 'saxpy', n: 2 ** 9 },
];

async function timeWithWarptrend(sandbox, { name, n }) {
  const { results, code, stderr } = await sandbox.json([
    ...['run', join(root, `tests/bench/cpu/${name}.c`), '--device', 'cpu', '--param', `n=${n}`],
    ...LINK_TIMED,
  ]);
  if (code !== 0) throw new Error(`warptrend exited ${code}:\n${stderr}`);
  return results[0].value;
}

async function timeWithGoogle(sandbox, { name, n }) {
  return (await runGoogleBenchmark(name, n))[0];
}

/** Answers `{ours, google}`, each with its reading and its process's wall time in nanoseconds. */
async function runRound(sandbox, benchmark, oursFirst) {
  const sides = Object.entries({ ours: timeWithWarptrend, google: timeWithGoogle });
  const round = {};
  for (const [side, time] of oursFirst ? sides : sides.reverse()) {
    const started = performance.now();
    const reading = await time(sandbox, benchmark);
    round[side] = { reading, wall: (performance.now() - started) * 1e6 };
  }
  return round;
}

/** The median of the rounds' own ratios, which cancels what slowed both sides of a round. */
function compare(rounds, field) {
  const ratios = rounds.map(({ ours, google }) => ours[field] / google[field]);
  const [low, ratio, high] = [0.25, 0.5, 0.75].map((fraction) => quantile(ratios, fraction));
  const [ours, google] = ['ours', 'google'].map((side) => {
    const values = rounds.map((round) => round[side][field]);
    return formatTime(quantile(values, 0.5));
  });
  const quartiles = `quartiles ${low.toFixed(3)} to ${high.toFixed(3)}`;
  return { ratio, text: `${ratio.toFixed(3)} (${quartiles}; ${ours} against ${google})` };
}

export async function* measureCpuTiming(sandbox) {
  for (const benchmark of CASES) {
    // Compiles it. Google Benchmark's side is not charged for its compilation either.
    await timeWithWarptrend(sandbox, benchmark);
    const rounds = [];
    for (let round = 0; round < ROUNDS; round++) {
      rounds.push(await runRound(sandbox, benchmark, round % 2 === 0));
    }

    const reading = compare(rounds, 'reading');
    yield {
      what: `${benchmark.label}, reading`,
      target: `${1 - MOST_DISAGREEMENT} to ${1 + MOST_DISAGREEMENT}`,
      measured: reading.text,
      met: Math.abs(reading.ratio - 1) <= MOST_DISAGREEMENT,
    };
    const wall = compare(rounds, 'wall');
    yield {
      what: `${benchmark.label}, wall time`,
      target: `at most ${MOST_WALL_RATIO}`,
      measured: wall.text,
      met: wall.ratio <= MOST_WALL_RATIO,
    };
  }
}
