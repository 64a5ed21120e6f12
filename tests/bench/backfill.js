// A backfill of a real repository, whose benchmark does real work on the CPU.
import { join } from 'node:path';

import { twice } from '../support/benchmarks.js';
import { gitIn } from '../support/programs.js';

const COMMITS = 1000;
const STEPS = { 137: 1.05, 402: 1.08, 419: 1.05, 655: 1 / 1.1, 911: 1.05 };

// Every commit has code of its own, so that none is passed over as identical.
function source(commit) {
  const factors = Object.entries(STEPS).filter(([first]) => commit >= Number(first));
  const length = Math.round(factors.reduce((product, [, factor]) => product * factor, 20000));
  const plain = `unsigned long x = ${commit + 1000};
    for (int i = 0; i < ${length}; i++) { x = x * x + 1; __asm__ volatile("" : "+r"(x)); }
    compute(p);`;
  return twice({ variants: { plain } });
}

export async function* measureBackfill(sandbox) {
  sandbox.write('repo/twice.c', '');
  const path = join(sandbox.dir, 'repo');
  const commits = gitIn(path).history(COMMITS, (i) => ({ 'twice.c': source(i) }));
  await sandbox.run(['watch', 'add', path, 'twice.c']);
  const start = performance.now();
  const found = await sandbox.json(['watch', 'backfill', 'repo', '--since', commits[0]]);
  const seconds = (performance.now() - start) / 1000;
  if (found.code !== 0) throw new Error(found.stderr);
  const named = found.steps.filter(({ commit }) => commits.indexOf(commit) in STEPS).length;
  const others = found.steps.length - named;
  yield {
    what: 'Steps of 5% to 9% in 1,000 commits that are named exactly',
    target: '5 of 5, and no other',
    measured: `${named} of 5, and ${others} others; ${found.undecided.length} ranges undecided`,
    met: named === 5 && others === 0,
  };
  yield {
    what: 'Commits measured',
    target: 'at most 100',
    measured: `${found.measured}, in ${seconds.toFixed(0)} s`,
    met: found.measured <= 100,
  };
}
