// A watch loses no slowdown to a flake, a revert or somebody's triage.
import assert from 'node:assert/strict';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { Watched } from '../support/watched.js';

async function openSlowdowns(repo) {
  const { items } = await repo.ok('regressions', '--kind', 'slower');
  return items.reverse().map(({ commit, ratio }) => [commit, ratio && Number(ratio.toFixed(3))]);
}

/** Makes the benchmark run these lines of shell first. */
function prepend(repo, lines) {
  const script = readFileSync(join(repo.path, 'run.sh'), 'utf8');
  repo.sandbox.write('repo/run.sh', `${lines}\n${script}`);
}

test('two slowdowns of one day are two regressions, and triage covers one', async (t) => {
  const repo = new Watched(t);
  repo.commit({ a: 100 });
  await repo.watch();
  const small = repo.commit({ a: 110 });
  const large = repo.commit({ a: 220 }, { subject: 'Check every bound' });
  const { stdout } = await repo.sandbox.run(['watch', 'run', 'repo']);
  const [one, two] = [small, large].map((commit) => commit.slice(0, 7));
  assert.deepEqual(stdout.split('\n').slice(-3), [
    `  from ${two} "Check every bound"`,
    `Verdict at ${two}: new: #2 from commit ${two}, #1 from commit ${one}; 2 open.`,
    '',
  ]);
  await repo.ok('triage', '1', 'accepted');
  assert.deepEqual(await openSlowdowns(repo), [[large, 2]]);

  repo.commit({ a: 110 });
  assert.deepEqual((await repo.night()).closed, [2]);
  const again = repo.commit({ a: 165 });
  await repo.night();
  assert.deepEqual(await openSlowdowns(repo), [[again, 1.5]]);
});

test('a revert hides no slowdown of the same day, also after a dismissal', async (t) => {
  const repo = new Watched(t);
  repo.commit({ a: 100 });
  await repo.watch();
  repo.commit({ a: 200 });
  await repo.night();
  await repo.ok('triage', '1', 'dismissed');
  repo.commit({ a: 100 });
  const next = repo.commit({ a: 110 });
  await repo.night();
  assert.deepEqual(await repo.summary(), ['slower dismissed', 'slower confirmed']);
  assert.deepEqual(await openSlowdowns(repo), [[next, 1.1]]);
});

test('a slowdown waits while the old build fails, and is told when that runs again', async (t) => {
  const repo = new Watched(t);
  prepend(repo, 'if [ -f "$HOME_OF_TEST/rot" ] && grep -q 100 built; then exit 1; fi');
  repo.commit({ a: 100 });
  await repo.watch();
  const rot = repo.sandbox.write('rot', '');
  const slower = repo.commit({ a: 150 });
  for (let i = 0; i < 2; i++) assert.equal((await repo.night()).undecided, 1);
  rmSync(rot);
  await repo.night();
  assert.deepEqual(await openSlowdowns(repo), [[slower, 1.5]]);
});

test('a fixed state lasts only while the level is good', async (t) => {
  const repo = new Watched(t);
  repo.commit({ a: 100 });
  await repo.watch();
  repo.commit({ a: 150 });
  await repo.night();
  await repo.ok('triage', '1', 'fixed');
  await repo.night();
  assert.deepEqual(await repo.summary(), ['slower confirmed']);
  repo.commit({ a: 110 });
  await repo.night();
  assert.deepEqual(await repo.summary(), ['slower confirmed'], 'a tenth is still there');
  repo.commit({ a: 100 });
  await repo.night();
  await repo.ok('triage', '1', 'acknowledged');
  await repo.night();
  assert.deepEqual(await repo.summary(), ['slower fixed']);
});

test('a drift is one regression that grows, in all its series', async (t) => {
  const repo = new Watched(t);
  const start = repo.commit({ fast: 1000, slow: 1000 });
  await repo.watch();
  let tip;
  for (let i = 1; i <= 4; i++) {
    tip = repo.commit({ fast: 1000 + 8 * i, slow: 1000 + 4 * i });
    await repo.night();
  }
  const found = await repo.regressions();
  assert.deepEqual(
    found.map((r) => [r.commit, r.last_good, r.first_bad, r.series.length, r.ratio.toFixed(3)]),
    [[null, start, tip, 2, '1.032']],
  );
});

test('a crash names a commit only with proof, and ends on its last words', async (t) => {
  const repo = new Watched(t);
  prepend(repo, 'if grep -q 13 built; then seq 500 >&2; echo "out of luck" >&2; exit 3; fi');
  repo.commit({ a: 100 });
  await repo.watch();
  const crash = repo.commit({ a: 13 });
  const { stdout, stderr } = await repo.sandbox.run(['watch', 'run', 'repo']);
  assert.ok(`${stdout}${stderr}`.split('\n').length < 60, stdout + stderr);
  const { commit, lines } = await repo.ok('regressions', '1');
  assert.equal(commit, crash);
  assert.ok(lines.includes('out of luck') && lines.length < 10, lines.join('\n'));

  repo.commit({ a: 100 });
  await repo.night();
  const breaking = repo.commit({}, { builds: false });
  repo.commit({}, { builds: false, subject: 'innocent' });
  await repo.night();
  assert.equal((await repo.regressions())[1].commit, breaking);
});

test('after a broken build and its revert, the next one names its own commit', async (t) => {
  const repo = new Watched(t);
  repo.commit({ sum: 100 });
  await repo.watch();
  const commits = [];
  for (const builds of [false, true, false]) {
    commits.push(repo.commit({ sum: 100 }, { builds }));
    await repo.night();
  }
  assert.deepEqual(
    (await repo.regressions()).map(({ state, commit }) => [state, commit]),
    [
      ['fixed', commits[0]],
      ['confirmed', commits[2]],
    ],
  );
});

test('narrowing a watch is no failure, and losing what it still asks for is', async (t) => {
  const repo = new Watched(t);
  const print = (...variants) => {
    const results = variants.map((variant) => ({ benchmark: 'b', variant, unit: 'us', value: 1 }));
    repo.sandbox.write('repo/lines', results.map((one) => `${JSON.stringify(one)}\n`).join(''));
    repo.commit({});
  };
  repo.sandbox.write('repo/run.sh', 'cat lines');
  repo.sandbox.write('repo/other/warptrend.yaml', 'run: "true"\n');
  print('kept', 'keyed', 'dropped');
  await repo.watch('.', 'other', '--threshold', '90%');
  await repo.watch('--variant', 'ke*');
  assert.deepEqual(await repo.summary(), []);
  print('keyed', 'dropped');
  await repo.watch('--variant', 'kept', '--variant', 'dropped');
  const [{ worst, series }] = await repo.regressions();
  assert.deepEqual([worst.variant, worst.status, series.length], ['kept', 'skipped', 1]);
});

test('narrowing a watch by a parameter is no failure either', async (t) => {
  const repo = new Watched(t);
  const print = (...sizes) => {
    const results = sizes.map((n) => ({ benchmark: 'b', params: { n }, unit: 'us', value: 1 }));
    repo.sandbox.write('repo/lines', results.map((one) => `${JSON.stringify(one)}\n`).join(''));
    repo.commit({});
  };
  repo.sandbox.write('repo/run.sh', 'cat lines');
  print(1, 2, 3);
  await repo.watch();
  await repo.watch('--param', 'n=1,2');
  assert.deepEqual(await repo.summary(), []);
  print(2, 3);
  await repo.night();
  const [{ worst, series }] = await repo.regressions();
  assert.deepEqual([worst.params, worst.status, series.length], [{ n: 1 }, 'skipped', 1]);
});

test('a count is exact, and may be zero', async (t) => {
  const repo = new Watched(t);
  const script = readFileSync(join(repo.path, 'run.sh'), 'utf8');
  repo.sandbox.write('repo/run.sh', script.replace('\\"us', '\\"allocs').replace('.0000', ''));
  repo.setMachine(1);
  repo.commit({ none: 0, leak: 0, few: 3 });
  await repo.watch();
  const leak = repo.commit({ none: 0, leak: 12, few: 3 });
  const more = repo.commit({ none: 0, leak: 12, few: 4 });
  await repo.night();
  assert.deepEqual(await openSlowdowns(repo), [
    [leak, null],
    [more, 1.333],
  ]);
  repo.commit({ none: 0, leak: 0, few: 4 });
  await repo.night();
  assert.deepEqual(await repo.summary(), ['slower fixed', 'slower confirmed']);
});
