// What a watch makes of real builds: identical code, code that only moved, and code that breaks.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';

import { twice } from '../support/benchmarks.js';
import { Sandbox } from '../support/harness.js';
import { gitIn } from '../support/programs.js';

const work = (steps) => `volatile unsigned long x = 1;
  for (long i = 0; i < ${steps}; i++) x = x * x / 3 + 1;`;

async function setUp(t, source) {
  const sandbox = new Sandbox(t);
  sandbox.write('repo/twice.c', source);
  const path = join(sandbox.dir, 'repo');
  const git = gitIn(path);
  git.commit('First');
  const ok = async (...args) => {
    const outcome = await sandbox.json(args);
    assert.equal(outcome.code, 0, outcome.stderr);
    return outcome;
  };
  await ok('watch', 'add', path, 'twice.c', '--repeat', '1', '--threshold', '40%');
  await ok('watch', 'run', 'repo');
  let notes = 0;
  const commit = (text, followers = 0) => {
    sandbox.write('repo/twice.c', text);
    sandbox.write('repo/NOTES é.md', `${notes++}`);
    const id = git.commit('A change');
    for (let i = 0; i < followers; i++) commit(`// note ${i}\n${text}`);
    return id;
  };
  const night = async () => {
    const { regressions } = await ok('watch', 'run', 'repo');
    assert.equal(regressions.length, 1);
    return ok('regressions', `${regressions[0].id}`);
  };
  return { commit, night };
}

test('commits of identical code are neither run nor blamed', async (t) => {
  const source = (steps) => twice({ variants: { plain: `${work(steps)} compute(p);` } });
  const { commit, night } = await setUp(t, source(5000));
  commit(source(5000), 4);
  const culprit = commit(source(50000), 6);
  const found = await night();
  assert.equal(found.commit, culprit);
  assert.deepEqual(
    found.evidence.bisection.filter((probe) => !probe.identical_to),
    [],
  );
  assert.equal(found.lines[2], 'By Test; it changes NOTES é.md, twice.c.');
});

test('a case whose unchanged code only moved comes after one whose code changed', async (t) => {
  // It stands in for alignment: its time depends on how far it lies from the start of the code.
  const source = (steps, padding) =>
    twice({
      top: `__attribute__((used, noinline, section(".text.hot"))) void padding(void)
        { __asm__(".skip ${padding}, 0x90"); }
        extern char __ehdr_start;
        __attribute__((noinline)) static long place(void)
        { return (char *)__builtin_return_address(0) - &__ehdr_start; }`,
      variants: {
        bystander: `${work('(place() > 1000000 ? 500000 : 5000)')} compute(p);`,
        edited: `${work(steps)} compute(p);`,
      },
    });
  const { commit, night } = await setUp(t, source(5000, 1));
  commit(source(50000, 2000000));
  const found = await night();
  assert.deepEqual(
    found.cases.map(({ variant, unchanged_code }) => [variant, unchanged_code]),
    [
      ['edited', false],
      ['bystander', true],
    ],
  );
  assert.match(found.title, /^twice\/edited/);
  assert.match(found.lines.at(-1), /only because unchanged code moved in the binary: twice\/byst/);
});

const BREAKAGES = {
  wrong: 'compute(p); p->y[0] += 1;',
  crashed: '__builtin_trap();',
  'build-failed': 'compute(',
};

for (const [status, body] of Object.entries(BREAKAGES)) {
  test(`the commit after which a case is ${status} is named`, async (t) => {
    const source = (text) => twice({ variants: { plain: text } });
    const { commit, night } = await setUp(t, source('compute(p);'));
    for (let i = 1; i < 4; i++) commit(source(`${work(i)} compute(p);`));
    const culprit = commit(source(body));
    for (let i = 1; i < 4; i++) commit(source(`${work(i)} ${body}`));
    const found = await night();
    assert.deepEqual([found.kind, found.worst.status, found.commit], ['failure', status, culprit]);
    assert.match(found.command, /^warptrend compare twice.c@\w+ twice.c@\w+$/);
  });
}
