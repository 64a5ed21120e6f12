// Commands as benchmarks: `exec`, and `run` on a directory.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Sandbox } from '../support/harness.js';
import { printing } from '../support/programs.js';

const exec = (sandbox, script, ...args) =>
  sandbox.json(['exec', 'job', ...args, '--', 'sh', '-c', script]);

test('a program that prints no result is timed as a whole', async (t) => {
  const script = 'echo run >>runs; echo \'{"level": "info"}\'; sleep 0.05';
  const sandbox = new Sandbox(t);
  const { code, results } = await exec(sandbox, script, '--repeat', '3', '--warmup', '2');
  assert.equal(code, 0);
  const [{ benchmark, method, unit, check, value, id }] = results;
  assert.deepEqual([benchmark, method, unit, check], ['job', 'wall', 'ns', 'unchecked']);
  assert.ok(value >= 50e6, `${value} ns`);
  assert.equal((await (await sandbox.serve()).get(`results/${id}`)).samples.length, 3);
  assert.equal((await exec(sandbox, 'test $(wc -l <runs) = 5')).code, 0);
});

test('results that a program prints are taken in place of its time', async (t) => {
  const { results } = await exec(new Sandbox(t), `echo hello; ${printing({ a: 1.5, b: 20 })}`);
  assert.deepEqual(
    results.map(({ benchmark, variant, value }) => [benchmark, variant, value]),
    [
      ['work', 'a', 1500],
      ['work', 'b', 20000],
    ],
  );
});

test('a list of results in JSON and a table in Markdown are read', async (t) => {
  const sandbox = new Sandbox(t);
  const list = [{ benchmark: 'load', unit: 'ms', value: 1.5 }];
  const table = '| name | time (ms) |\n|---|---|\n| load | 1.5 |\n';
  for (const text of [JSON.stringify(list), JSON.stringify(list, null, 2), table]) {
    const { results, error } = await exec(sandbox, `cat ${sandbox.write('printed', text)}`);
    assert.deepEqual(
      results?.map(({ benchmark, value }) => [benchmark, value]),
      [['load', 1.5e6]],
      error,
    );
  }
});

test('a pattern finds values, units and params', async (t) => {
  const pattern = 'n=(?<n>\\d+) median (?<value>\\S+) (?<unit>\\w+)';
  const script = "printf 'n=8 median 12.3 ms\\r\\nn=16 median 2 s\\r\\n'";
  const { results } = await exec(new Sandbox(t), script, '--pattern', pattern);
  assert.deepEqual(
    results.map(({ params, value }) => [params.n, value]),
    [
      [8, 12.3e6],
      [16, 2e9],
    ],
  );
});

test('failures have their status and exit code', async (t) => {
  const sandbox = new Sandbox(t);
  const failures = [
    ['echo oops >&2; exit 7', [], 6, 'crashed', /7[^]*oops/],
    ['sleep 60', ['--timeout', '0.2'], 6, 'timeout', /within 0.2 s/],
    ['true', ['--test', 'echo 41; false'], 3, 'wrong', /the test command[^]*41/],
    [`echo '{"unit": "s", "value": 1, "check": "failed"}'`, [], 3, 'wrong', /its check failed/],
    ['true', ['--build', 'false'], 6, 'build-failed', /the build command/],
  ];
  for (const [script, args, expectedCode, status, reason] of failures) {
    const { code, results } = await exec(sandbox, script, ...args);
    assert.deepEqual([code, results[0].status, results[0].value], [expectedCode, status, null]);
    assert.match(results[0].reason, reason);
  }
});

test('output that cannot be read is refused, with the cause', async (t) => {
  const sandbox = new Sandbox(t);
  sandbox.write('old.json', '{"benchmark": "b", "unit": "s", "value": 1}');
  const pattern = ['--pattern', 'took (?<value>\\S+)', '--unit', 'ms'];
  const refusals = [
    ['echo done', pattern, /matches nothing/],
    ['echo took 1,234', pattern, /"1,234", which is not a plain number/],
    ['true', ['--pattern', 'took (\\S+)'], /group named value/],
    ['echo done', ['--results', 'json'], /no line of the output is a result/],
    ['echo \'{"benchmark": "b", "unit": "s", "value": -1}\'', [], /line 1 of the output/],
    [`echo '[{"name": "b", "unit": "s", "value": 1}]'`, [], /"name".*"benchmark"/],
    ['true', ['--result-file', 'old.json'], /left .*old.json as it was/],
  ];
  for (const [script, args, cause] of refusals) {
    const { code, error } = await exec(sandbox, script, ...args);
    assert.match(error, cause);
    assert.equal(code, 2);
  }
});

test('arguments reach the program as they are', async (t) => {
  const words = ['a b', '$HOME', '', '--json', '*'];
  const script = 'test "$(printf "[%s]" "$@")" = \'[a b][$HOME][][--json][*]\'';
  const { code } = await new Sandbox(t).json([
    'exec',
    'n',
    '--',
    'sh',
    '-c',
    script,
    '-',
    ...words,
  ]);
  assert.equal(code, 0);
});

test('a directory is run by its manifest, here and on a server', async (t) => {
  const sandbox = new Sandbox(t);
  sandbox.write('p/bench.sh', '#!/bin/sh\necho "rate $(cat built)$DIGIT"\n', { mode: 0o755 });
  sandbox.write(
    'p/warptrend.yaml',
    `build: echo 4 >built\ntest: test -f built\nrun: ./bench.sh\nenvironment: [DIGIT=2]
pattern: rate (?<value>\\d+)\nunit: rows/s\nhigher_is_better: true\n`,
  );
  const daemon = await sandbox.serve();
  for (const where of [['--server', daemon.url], []]) {
    const { results, stderr } = await sandbox.json(['run', './p', ...where]);
    const [{ benchmark, value, unit, check }] = results ?? assert.fail(stderr);
    assert.deepEqual([benchmark, value, unit, check], ['p', 42, 'rows/s', 'passed']);
  }
  const { items } = await daemon.get('series');
  assert.deepEqual(
    items.map(({ higher_is_better }) => higher_is_better),
    [true],
  );

  sandbox.write('p/warptrend.yaml', 'run: ./bench.sh\ntests: make check\n');
  assert.match((await sandbox.json(['run', './p'])).error, /tests/);
});
