// A command has axes and a check of its own, and its log holds what is not a result.
import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { eventually, Sandbox } from '../support/harness.js';
import { gitIn } from '../support/programs.js';

const PATTERN = 'took (?<value>\\S+) (?<unit>ns)';
const byCase = (results, pick = ({ value }) => value) =>
  Object.fromEntries(results.map((one) => [Object.values(one.params).join(' '), pick(one)]));

/** A directory `p` whose `src/work.sh` takes its factor in nanoseconds for each of n items. */
function project(t, manifest = 'axes:\n  n: [10, 20]\nrun: sh src/work.sh {n}\n') {
  const box = new Sandbox(t);
  const setFactor = (factor, more = '') =>
    box.write('p/src/work.sh', `${more}\necho took $(($1 * ${factor})).000 ns\n`);
  setFactor(100);
  box.write('p/warptrend.yaml', `${manifest}pattern: ${PATTERN}\n`);
  const cwd = join(box.dir, 'p');
  return { box, cwd, setFactor, json: (...args) => box.json(args, { cwd }) };
}

test('every combination is a case, and --param replaces values', async (t) => {
  const { json } = project(
    t,
    `axes:\n  n: [1, 2]\n  k: [3, 5]\n  m: 7\nenvironment: ['K={k}']
run: sh src/work.sh $(({n} * K * WARPTREND_PARAM_m))\n`,
  );
  assert.deepEqual(byCase((await json('run', '.')).results), {
    '3 7 1': 2100,
    '5 7 1': 3500,
    '3 7 2': 4200,
    '5 7 2': 7000,
  });
  const { results } = await json('run', '.', '--param', 'n=4,4', '--param', 'k=1', '--repeat', '2');
  assert.deepEqual(
    results.map(({ params, value }) => [params, value]),
    [[{ k: 1, m: 7, n: 4 }, 2800]],
  );
  const unknown = await json('run', '.', '--param', 'size=4');
  assert.deepEqual(
    [unknown.code, unknown.error],
    [2, 'there is no axis named size; there are: n, k, m'],
  );
});

test('exec takes any param, and a value is never shell code', async (t) => {
  const box = new Sandbox(t);
  const value = `a  b'"$(touch ran)\`touch ran\`;*\\{v}`;
  const script = `# it's\nprintf '%s\\n' {v} "<{v}>" '[{v}]' "$(printf %s {v})" \${v} {other} >out`;
  const expected = [value, `<${value}>`, `[${value}]`, value, '{other}', ''].join('\n');
  const param = ['--param', `v=${value}`];
  for (const args of [
    ['exec', 'x', ...param, '--', 'sh', '-c', script],
    ['run', '.', ...param, '--run', script],
  ]) {
    box.write('out', '');
    const { results } = await box.json(args);
    assert.deepEqual(results[0].params, { v: value });
    assert.equal(readFileSync(join(box.dir, 'out'), 'utf8'), expected);
  }
  await box.json(['exec', 'x', ...param, '--', 'touch', 'file {v}']);
  assert.deepEqual(
    [`file ${value}`, 'ran'].map((name) => existsSync(join(box.dir, name))),
    [true, false],
  );
  const { stderr } = await box.json(['exec', 'x', '--param', 'n=1', '--', 'true']);
  assert.match(stderr, /no \{n\}, so it gets that param only as \$WARPTREND_PARAM_n/);
});

test('mistakes about axes are named', async (t) => {
  const { box, json } = project(t);
  for (const [manifest, message] of [
    ['axes: [n]\nrun: "true"', /line 1: axes: expected lines of the form "name: \[a, b\]"/],
    ['axes:\n  n: []\nrun: "true"', /line 2: axes.n: the list needs at least 1/],
    ['axes:\n  n: 1\n  n: 2\nrun: "true"', /line 3: axes.n: it is given twice/],
    ['axes: {a-b: 1}\nrun: "true"', /an axis's name is letters/],
    ['axes: {n: 1}\nbuild: make N={n}\nrun: "true"', /one build serves every case/],
    [
      `axes: {n: 1}\nrun: echo n=2 5 ns\npattern: n=(?<n>.) (?<value>.) (?<unit>ns)`,
      /was given n=1, and printed a result for n=2/,
    ],
  ]) {
    box.write('p/warptrend.yaml', manifest);
    const { code, error } = await json('run', '.');
    assert.equal(code, 2, manifest);
    assert.match(error, message);
  }
});

test('a case that crashes leaves a gap, and the others their results', async (t) => {
  const { json, setFactor } = project(t);
  setFactor(100, 'test $1 != 10 || exit 9');
  const { code, results } = await json('run', '.');
  assert.deepEqual([code, byCase(results, (one) => one.status)], [6, { 10: 'crashed', 20: 'ok' }]);
});

test('compare, noise, gate and a campaign go by case', async (t) => {
  const { cwd, json, setFactor } = project(t);
  gitIn(cwd).commit('first');
  const ratios = ({ comparisons }) => byCase(comparisons, ({ ratio }) => ratio);
  assert.equal((await json('opt', 'start', '--edit', 'src', '--param', 'n=3,4')).code, 0);
  setFactor(50);
  assert.deepEqual(ratios(await json('compare', '.@main', '.')), { 10: 0.5, 20: 0.5 });
  assert.deepEqual(ratios(await json('gate', '--base', 'main', '--param', 'n=6')), { 6: 0.5 });
  assert.deepEqual(ratios(await json('noise', '.', '--param', 'n=8', '--max-time', '1')), { 8: 1 });
  const { attempt } = await json('opt', 'try', '-m', 'half');
  assert.deepEqual([attempt.outcome, ratios(attempt.comparison)], ['improved', { 3: 0.5, 4: 0.5 }]);
  const sides = ['echo took {n}.000 ns', 'echo took {n}0.000 ns'];
  const lines = await json('compare', '--exec', ...sides, '--pattern', PATTERN, '--param', 'n=2');
  assert.equal(Math.round(ratios(lines)[2]), 10);
});

test('a watch confirms only the case that slowed down, and says how to repeat that', async (t) => {
  const { box, cwd, json, setFactor } = project(t);
  const git = gitIn(cwd);
  git.commit('first');
  await json('watch', 'add', '.', '--name', 'w', '--device', 'cpu', '--param', 'n=1,2');
  assert.deepEqual(byCase((await json('watch', 'run', 'w')).results), { 1: 100, 2: 200 });
  const calls = join(box.dir, 'calls');
  setFactor(100, `echo $1 >>${calls}; test $1 = 1 || set 4`);
  const culprit = git.commit('slower');
  const { regressions } = await json('watch', 'run', 'w');
  assert.deepEqual(
    regressions.map(({ commit }) => commit),
    [culprit],
  );
  const count = (n) => readFileSync(calls, 'utf8').split(`${n}\n`).length;
  assert.ok(count(2) > count(1));
  const daemon = await box.serve();
  const { command } = await daemon.get(`regressions/${regressions[0].id}`);
  assert.match(command, /^warptrend compare \S+ \S+ --param n=2$/);
});

test('a schedule and a request reach the axes', async (t) => {
  const { box, cwd } = project(t);
  const schedule = `schedules:\n- {name: s, every: 1h, benchmarks: [./p], params: ['n=3,5']}\n`;
  const daemon = await box.serve(['--config', box.write('config.yaml', schedule)]);
  const [{ id }] = await eventually(async () => {
    const { items } = await daemon.get('jobs');
    return items.length > 0 && items;
  }, 'the scheduled job');
  assert.deepEqual(byCase((await daemon.job(id)).result.results), { 3: 300, 5: 500 });
  const job = await daemon.post('jobs', { benchmark: cwd, command: { axes: { n: 7 } } });
  assert.deepEqual(byCase((await daemon.job(job.id)).result.results), { 7: 700 });
});

test('--check-only builds and tests, for each value that the test names', async (t) => {
  const { box, cwd, json } = project(
    t,
    `axes: {n: [1, 2], k: [3, 4]}\nbuild: echo built >log\ntest: echo {n} >>log && test {n} != 9
run: echo ran >>log\n`,
  );
  const { code, results } = await json('run', '.', '--check-only');
  assert.deepEqual([code, results.map(({ check }) => check)], [0, Array(4).fill('passed')]);
  assert.equal(readFileSync(join(cwd, 'log'), 'utf8'), 'built\n1\n2\n');
  const wrong = await json('run', '.', '--check-only', '--param', 'n=9');
  assert.equal(wrong.code, 3);
  assert.match(wrong.results[0].reason, /^n=9: the test command/);

  const exec = (...options) => box.json(['exec', 'x', '--check-only', ...options, '--', 'true']);
  assert.deepEqual([(await exec('--test', 'false')).code, (await exec()).code], [3, 0]);
  assert.equal((await exec()).results[0].check, 'unchecked');
  assert.deepEqual((await (await box.serve()).get('runs')).items, []);
});

test('result lines are not echoed, and the rest is', async (t) => {
  const box = new Sandbox(t);
  const logOf = async (text, ...options) => {
    const script = `echo before; cat ${box.write('printed', `${text}\n`)}; echo after`;
    const { stderr } = await box.json(['exec', 'x', ...options, '--', 'sh', '-c', script]);
    return stderr.trim().split('\n').sort();
  };
  const result = '{"unit": "ms", "value": 1.5}';
  const long = JSON.stringify({ unit: 'ms', samples: Array(3000).fill(1.25) });
  const others = ['after', 'before'];
  assert.deepEqual(await logOf(`${result}\n{"loss": 1}\na,b`), ['a,b', ...others, '{"loss": 1}']);
  assert.deepEqual(await logOf(long), others);
  assert.deepEqual(await logOf('it took 5 ns here', '--pattern', PATTERN), others);
  assert.deepEqual(await logOf(result, '--results', 'wall'), [...others, result]);

  const gbench = { context: {}, benchmarks: [{ name: 'b', real_time: 2.5, time_unit: 'ns' }] };
  for (const text of ['benchmark,value,unit\nb,2.5,ns', JSON.stringify(gbench, null, 2)]) {
    const script = `echo aside >&2; cat ${box.write('printed', `${text}\n`)}`;
    const { stderr, results } = await box.json(['exec', 'x', '--', 'sh', '-c', script]);
    assert.deepEqual([stderr, results[0].value], ['aside\n', 2.5]);
  }
  const crash = await box.json(['exec', 'x', '--', 'sh', '-c', `echo '${result}'; exit 1`]);
  assert.ok(crash.stderr.includes(result), 'what was not read is shown');
});

test('errors name options, not the fields that they set', async (t) => {
  const { json } = project(t);
  await json('opt', 'start', '--edit', 'src');
  for (const [line, start] of [
    ['run . --max-time 0', '--max-time must be a number'],
    ['exec x --results some -- true', '--results must be one of'],
    ['exec  -- true', 'give it a name'],
    ['exec x --skip 1 -- true', 'samples are of one of --range'],
    ['exec x --results wall --pattern x -- true', 'a pattern finds the results'],
    ['compare . . --skip=-1', '--skip must be a whole number'],
    ['compare . . --threshold 200%', '--threshold must be'],
    ['run . --counters', '--counters and --sanitize are'],
    ['run sum --test true', "a command's options go with a directory"],
    ['opt start --edit src --max-attempts 0', '--max-attempts must be'],
    ['opt try -m x --predict 0', '--predict must be'],
    ['opt extend --attempts 0', '--attempts must be'],
    ['watch add . --commit-url x', '--commit-url is like'],
    ['regressions --kind some', '--kind must be one of'],
    ['notify list --limit 0', '--limit must be'],
  ]) {
    const { code, error } = await json(...line.split(' '));
    assert.deepEqual([code, error.slice(0, start.length)], [2, start]);
  }
  const { error } = await json('run', '.', '--param', `n=${'1'.repeat(5000)}`);
  assert.equal(error, '--param n must be numbers or texts');
});
