// The CPU gemm against OpenBLAS: in turn, on the same matrices and with the same threads.
import { join } from 'node:path';

import { root } from '../support/harness.js';
import { quantile } from './figures.js';

const ROUNDS = Number(process.env.ROUNDS ?? 9);
const LEAST_PERCENT = 70;

const OPENBLAS = process.env.OPENBLAS_ENV ?? join(root, 'build/conda/openblas');
const LINK = [`--cflag=-I${OPENBLAS}/include`, `-l${OPENBLAS}/lib/libopenblas.so`];

const CASES = ['fp32', 'fp64'].flatMap((precision) => [
  { precision, n: 1024, suffix: '' },
  { precision, n: 1024, suffix: '_threads' },
  { precision, n: 2048, suffix: '_threads' },
]);

/** Each side has its own process, so that the other's idle threads take nothing from it. */
async function measure(sandbox, variant, { precision, n }) {
  const { results, code, stderr } = await sandbox.json([
    ...['run', join(root, 'tests/bench/cpu/openblas.c'), '--device', 'cpu', '--variant', variant],
    ...['--param', `precision=${precision}`, '--param', `n=${n}`, ...LINK],
  ]);
  if (code !== 0) throw new Error(`${variant}: ${results?.[0]?.reason}\n${stderr}`);
  return { rate: results[0].flops / results[0].value, library: stderr.match(/using (.*)/)?.[1] };
}

async function runRound(sandbox, product, oursFirst) {
  const sides = Object.entries({ ours: 'packed', theirs: 'openblas' });
  const round = {};
  for (const [side, variant] of oursFirst ? sides : sides.reverse()) {
    round[side] = await measure(sandbox, variant + product.suffix, product);
  }
  return round;
}

export async function* measureGemm(sandbox) {
  // These can hold OpenBLAS to an older CPU's kernels, which would flatter ours.
  delete sandbox.env.OPENBLAS_CORETYPE;
  delete sandbox.env.OPENBLAS_L2_SIZE;

  for (const product of CASES) {
    const rounds = [];
    for (let round = 0; round < ROUNDS; round++) {
      rounds.push(await runRound(sandbox, product, round % 2 === 0));
    }
    const shares = rounds.map(({ ours, theirs }) => (100 * ours.rate) / theirs.rate);
    const [low, share, high] = [0.25, 0.5, 0.75].map((fraction) => quantile(shares, fraction));
    const [ours, theirs] = ['ours', 'theirs'].map((side) => {
      const rates = rounds.map((round) => round[side].rate);
      return quantile(rates, 0.5).toFixed(0);
    });
    const quartiles = `quartiles ${low.toFixed(0)} to ${high.toFixed(0)}`;
    yield {
      what: `${product.precision}, n=${product.n}, against ${rounds[0].theirs.library}`,
      target: `${LEAST_PERCENT}%`,
      measured: `${share.toFixed(0)}% (${quartiles}; ${ours} against ${theirs} GFLOP/s)`,
      met: share >= LEAST_PERCENT,
    };
  }
}
