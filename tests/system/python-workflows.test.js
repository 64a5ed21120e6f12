// A .py file in comparisons, campaigns, gates, watches, schedules and on a server.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { assertAllOk, BRIEFLY, runFile } from '../support/benchmarks.js';
import { eventually } from '../support/harness.js';
import { gitIn } from '../support/programs.js';
import { numpySandbox, twiceInPython, writeBenchmark } from '../support/python.js';

const CLEARLY = ['--threshold', '30%'];

/** A project whose benchmark is in one directory, and whose code is a package in another. */
function makeProject(t) {
  const sandbox = numpySandbox(t);
  const top = 'from kernels.scaling import scale';
  writeBenchmark(sandbox, twiceInPython('return scale(x)', top), 'repo/bench/twice.py');
  sandbox.write('repo/src/kernels/__init__.py', '');
  sandbox.write('repo/src/kernels/factor.txt', '2');
  sandbox.write('repo/data/name.txt', 'scaling');
  sandbox.write('repo/src/kernels/unused.py', '');
  sandbox.write('repo/src/kernels/.env', 'TOKEN=secret');
  sandbox.write(
    'repo/src/kernels/scaling.py',
    `import pathlib, time
from . import pace
FACTOR = int(pathlib.Path(__file__).with_name("factor.txt").read_text())
NAME = (pathlib.Path(__file__).parents[2] / "data" / "name.txt").read_text()
SETTINGS = ".env"
def scale(x):
    time.sleep(pace.SECONDS)
    return FACTOR * x
`,
  );
  const setPace = (seconds) => sandbox.write('repo/src/kernels/pace.py', `SECONDS = ${seconds}\n`);
  setPace(0.001);
  const options = { cwd: join(sandbox.dir, 'repo') };
  const git = gitIn(options.cwd);
  git.commit('First');
  return { sandbox, options, git, setPace };
}

test('revisions are compared and gated with the package that each one has', async (t) => {
  const { sandbox, options, git, setPace } = makeProject(t);
  // As after `pip install -e .`
  sandbox.env.PYTHONPATH = join(options.cwd, 'src');
  setPace(0.008);
  git.commit('Slower');
  const compared = await sandbox.json(
    ['compare', 'twice@HEAD~1', 'twice@HEAD', ...CLEARLY],
    options,
  );
  assert.deepEqual(
    [compared.code, compared.comparisons[0].verdict],
    [1, 'slower'],
    compared.stderr,
  );
  const gated = await sandbox.run(['gate', '--base', 'HEAD~1', ...CLEARLY], options);
  assert.equal(gated.code, 1, gated.stderr);
  assert.match(gated.stdout, /twice\/plain/);
  const noise = await sandbox.json(['noise', 'bench/twice.py', '--max-time', '0.1'], options);
  assert.ok(noise.comparisons[0].rounds > 0, noise.stderr);
});

test("a copy that would run the working tree's code is refused", async (t) => {
  const { sandbox, options, git } = makeProject(t);
  sandbox.env.PYTHONPATH = join(options.cwd, 'deep/down');
  sandbox.write('repo/deep/down/far.py', 'FACTOR = 2\n');
  writeBenchmark(sandbox, twiceInPython('return far.FACTOR * x', 'import far'), 'repo/far_off.py');
  git.commit('Far');
  assertAllOk(await runFile(sandbox, 'far_off.py', [], options));
  for (const command of [
    ['opt', 'start', 'far_off.py'],
    ['compare', 'far_off.py@HEAD', 'far_off.py'],
  ]) {
    const { code, stderr } = await sandbox.run(command, options);
    assert.match(stderr, /imports far from the working tree/);
    assert.equal(code, 2);
  }
});

test('a checkpoint keeps what the file imports and reads, and no more', async (t) => {
  const { sandbox, options, setPace } = makeProject(t);
  setPace(0.008);
  const started = await sandbox.json(['opt', 'start', 'bench/twice.py', ...CLEARLY], options);
  assert.equal(started.code, 0, started.stderr);
  setPace(0.001);
  const tried = await sandbox.json(['opt', 'try', '-m', 'wait less'], options);
  assert.deepEqual([tried.attempt.outcome, tried.attempt.kept], ['improved', true], tried.stderr);
  assert.doesNotMatch(tried.stderr, /rebuilt/);

  rmSync(options.cwd, { recursive: true });
  const compared = await sandbox.json(['compare', 'twice:baseline', 'twice:best', ...CLEARLY]);
  assert.equal(compared.comparisons[0].verdict, 'faster', compared.stderr);
  assert.equal(
    (await sandbox.run(['opt', 'restore', '--campaign', 'twice', '--to', 'back'])).code,
    0,
  );
  const back = (name) => join(sandbox.dir, 'back/src/kernels', name);
  assert.equal(readFileSync(back('pace.py'), 'utf8'), 'SECONDS = 0.001\n');
  assert.deepEqual(['factor.txt', 'unused.py', '.env'].map(back).map(existsSync), [
    true,
    false,
    false,
  ]);
});

test("an attempt can change neither its own copy nor the best one's", async (t) => {
  const sandbox = numpySandbox(t);
  writeBenchmark(sandbox, twiceInPython());
  assert.equal((await sandbox.run(['opt', 'start', 'bench.py'])).code, 0);
  const probe = `copies = glob.glob(os.path.dirname(__file__) + "/../../*/*/bench.py")
    raise RuntimeError([os.access(each, os.W_OK) for each in copies])`;
  writeBenchmark(sandbox, twiceInPython(probe, 'import glob, os'));
  const { attempt } = await sandbox.json(['opt', 'try', '-m', 'look around']);
  assert.match(attempt.reason, /\[False(, False){2,}\]/);
});

test("a server runs an uploaded file with its own interpreter, and a schedule's", async (t) => {
  const { sandbox, options } = makeProject(t);
  const wrapper = `#!/bin/sh\nFACTOR=2 exec ${sandbox.env.WARPTREND_PYTHON} "$@"\n`;
  sandbox.write('bin/nightly', wrapper, { mode: 0o755 });
  const needsWrapper = twiceInPython('return int(os.environ["FACTOR"]) * x', 'import os');
  writeBenchmark(sandbox, needsWrapper, 'scheduled.py');
  const config = sandbox.write(
    'config.yaml',
    `schedules:
  - {name: often, every: 1h, benchmarks: [scheduled.py], python: bin/nightly, project: timed}`,
  );
  const daemon = await sandbox.serve(['--config', config]);
  const env = { WARPTREND_TOKEN: daemon.token, WARPTREND_PYTHON: '/bin/false' };
  assertAllOk(
    await runFile(sandbox, 'bench/twice.py', ['--server', daemon.url], { ...options, env }),
  );
  const job = await eventually(async () => {
    const { items } = await daemon.get('jobs');
    return items.find(({ id, state }) => id === 1 && state === 'done');
  }, 'the schedule');
  const { results } = (await daemon.get(`jobs/${job.id}`)).result;
  assert.deepEqual(
    results.map(({ status }) => status),
    ['ok'],
  );
});

test("a watch blames the machine for a package's upgrade, and a commit for its own", async (t) => {
  const { sandbox, git, setPace } = makeProject(t);
  sandbox.env.PYTHONUSERBASE = join(sandbox.dir, 'user');
  const packages = execFileSync(sandbox.env.WARPTREND_PYTHON, ['-m', 'site', '--user-site'], {
    env: sandbox.env,
    encoding: 'utf8',
  }).trim();
  const install = (version, seconds) =>
    sandbox.write(
      join(packages.slice(sandbox.dir.length), 'library.py'),
      `__version__ = "${version}"\nSECONDS = ${seconds}\n`,
    );
  install('1.0', 0.001);
  sandbox.write('repo/src/kernels/pace.py', 'from library import SECONDS\n');
  git.commit('Use the library');
  const ok = async (...args) => {
    const outcome = await sandbox.json(args);
    assert.ok(outcome.code <= 1, outcome.stderr);
    return outcome;
  };
  await ok('watch', 'add', 'repo', 'bench/twice.py', '--repeat', '1', '--threshold', '60%');
  const night = async () => (await ok('watch', 'run', 'repo')).regressions;
  for (let i = 0; i < 6; i++) await night();

  install('2.0.0', 0.03);
  const [machine] = await eventually(async () => {
    const open = await night();
    return open.length > 0 && open;
  }, 'the change of the machine');
  assert.equal(machine.kind, 'machine');
  const shown = await sandbox.serve().then((daemon) => daemon.get(`regressions/${machine.id}`));
  assert.match(JSON.stringify(shown.evidence), /library went from \\"1.0\\" to \\"2.0.0\\"/);

  setPace(0.09);
  const culprit = git.commit('Slower');
  const slower = (await night()).find(({ kind }) => kind === 'slower');
  assert.equal(slower.commit, culprit);
});

test('a conversion feeds every turn of a comparison, which says that work has moved', async (t) => {
  const sandbox = numpySandbox(t);
  const moved = `
@twice.variant(convert=lambda x: (plain(x), None))
def early(answer, _):
    return answer
`;
  writeBenchmark(sandbox, twiceInPython('time.sleep(0.001); return 2 * x', 'import time') + moved);
  const { comparisons, stderr } = await sandbox.json([
    'compare',
    'bench.py/plain',
    'bench.py/early',
  ]);
  assert.equal(comparisons[0].verdict, 'faster', stderr);
  assert.match(comparisons[0].differences.join(), /moved work into converting its inputs/);
});

test('a file and a Python file cannot be compared', async (t) => {
  const sandbox = numpySandbox(t);
  writeBenchmark(sandbox, twiceInPython());
  const { code, stderr } = await sandbox.run(['compare', 'bench.py', 'sum', ...BRIEFLY]);
  assert.equal(code, 2);
  assert.match(stderr, /timed in different ways/);
});
