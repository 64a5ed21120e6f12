// A command that fails, or that prints what warptrend cannot read, never gives a time.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { runFile, twice } from '../support/benchmarks.js';
import { Sandbox } from '../support/harness.js';
import { Watched } from '../support/watched.js';

async function runManifest(sandbox, manifest) {
  const lines = Object.entries(manifest).map(([key, text]) => `${key}: ${JSON.stringify(text)}\n`);
  sandbox.write('project/warptrend.yaml', lines.join(''));
  return sandbox.json(['run', './project']);
}

const line = (name) => `echo '{"benchmark":"${name}","unit":"ms","value":1.5}'\n`;
const statuses = ({ results }) => results.map((r) => `${r.benchmark} ${r.status}`);

test('a failure anywhere in a script is its failure', async (t) => {
  const sandbox = new Sandbox(t);
  for (const [manifest, status] of [
    [{ run: '(exit 3) | tee log' }, 'crashed'],
    [{ run: 'true | (exit 3) | cat' }, 'crashed'],
    [{ run: 'false\ntrue' }, 'crashed'],
    [{ run: 'false | cat; echo done' }, 'crashed'],
    [{ run: 'false | cat && echo done' }, 'crashed'],
    [{ run: '(false; true) | cat' }, 'crashed'],
    [{ run: 'false; exit 0' }, 'ok'],
    [{ run: 'x=$(false | cat)' }, 'crashed'],
    [{ build: 'false 2>&1 | tail -1', run: 'true' }, 'build-failed'],
    [{ test: 'false | tee log', run: 'true' }, 'wrong'],
    [{ run: 'yes | head -1' }, 'ok'],
    [{ run: 'yes | head -1 | cat; true # done' }, 'ok'],
    [{ run: 'false | cat || true' }, 'ok'],
    [{ run: 'if false | cat; then exit 1; fi' }, 'ok'],
    [{ run: 'test "$(echo \'a\\nb\' | wc -l)" = 2' }, 'ok'],
  ]) {
    const { results } = await runManifest(sandbox, manifest);
    assert.equal(results[0].status, status, JSON.stringify(manifest));
  }
  const { code } = await sandbox.json(['compare', '--exec', 'true', 'false | cat']);
  assert.equal(code, 6);
});

test('a crash leaves gaps in the series that the command had, and invents none', async (t) => {
  const sandbox = new Sandbox(t);
  const exec = (name) => sandbox.json(['exec', name, '--', 'sh', 'etl.sh']);
  sandbox.write('etl.sh', line('join') + line('sort'));
  await exec('etl');
  sandbox.write('etl.sh', 'seq 5000 >&2; echo out of memory >&2; exit 9');
  for (const crashed of [await exec('etl'), await exec('etl')]) {
    assert.equal(crashed.code, 6);
    assert.deepEqual(statuses(crashed), ['join crashed', 'sort crashed']);
    assert.match(crashed.results[0].reason, /5000\nout of memory$/);
  }
  sandbox.write('etl.sh', 'true');
  assert.deepEqual(statuses(await exec('etl')), ['join crashed', 'sort crashed']);
  sandbox.write('etl.sh', 'false');
  const first = await exec('other');
  assert.deepEqual([first.code, first.run, statuses(first)], [6, null, ['other crashed']]);

  const { items } = await (await sandbox.serve()).get('series');
  assert.deepEqual(items.map(({ benchmark }) => benchmark).sort(), ['join', 'sort']);
});

test('a file that stops building leaves gaps, whatever its benchmarks are named', async (t) => {
  const sandbox = new Sandbox(t);
  await runFile(sandbox, sandbox.write('ops.c', twice()));
  const broken = await runFile(sandbox, sandbox.write('ops.c', `${twice()} oops`));
  assert.deepEqual(statuses(broken), ['twice build-failed']);
  assert.ok(broken.results[0].series);
});

test('gaps go to the benchmark that failed, and not to another of the same title', async (t) => {
  const sandbox = new Sandbox(t);
  const run = (directory, script, ...args) => {
    sandbox.write(`${directory}/bench/warptrend.yaml`, 'run: sh run.sh\n');
    sandbox.write(`${directory}/bench/run.sh`, script);
    return sandbox.json(['run', `${directory}/bench`, ...args]);
  };
  await run('first', line('join') + line('sort'), '--variant', 'join');
  await run('first', line('join') + line('sort'), '--variant', 'sort');
  await run('second', line('scan'));
  assert.deepEqual(statuses(await run('first', 'exit 1')).sort(), ['join crashed', 'sort crashed']);
});

test('a later skip does not hide a wrong result', async (t) => {
  const sandbox = new Sandbox(t);
  const script = `[ -e ran ] && s=skipped || s=wrong; touch ran
    echo '{"benchmark":"b","unit":"ms","status":"'$s'"}'`;
  const { code } = await sandbox.json(['exec', 'e', '--repeat', '2', '--', 'sh', '-c', script]);
  assert.equal(code, 3);
});

test('a night on which a command prints nothing invents no series', async (t) => {
  const repo = new Watched(t);
  repo.commit({ sum: 100 });
  await repo.watch();
  repo.commit({});
  assert.deepEqual(statuses(await repo.night()), ['sum crashed']);
});

test('a mistake in the request leaves no gap', async (t) => {
  const sandbox = new Sandbox(t);
  await runFile(sandbox, sandbox.write('ops.c', twice()));
  const mistaken = await runFile(sandbox, './ops.c', ['--param', 'm=1']);
  assert.deepEqual([mistaken.code, mistaken.results], [2, []]);
});

test('a table of results is read or refused, and never timed as a whole', async (t) => {
  const sandbox = new Sandbox(t);
  const print = (text, ...args) =>
    sandbox.json(['exec', 'table', ...args, '--', 'cat', sandbox.write('out', text)]);
  const csv = await print('benchmark,n,time_ms\nsum,8,1.5\nmax,8,2.5\n');
  assert.deepEqual(
    csv.results.map(({ benchmark, value }) => `${benchmark} ${value}`),
    ['sum 1500000', 'max 2500000'],
  );

  const item = (name) => `{"benchmark": "${name}", "unit": "ms", "value": 1.5}`;
  const list = await print(`[\n  ${item('sum')},\n  ${item('max')}\n]\n`);
  assert.deepEqual(statuses(list), ['sum ok', 'max ok']);

  const unknown = await print('sum took 1.5 ms\nmax took 2.5 ms\n');
  assert.equal(unknown.code, 2);
  assert.match(unknown.error, /table of results, such as "sum took 1\.5 ms"/);
  const whole = await print('sum took 1.5 ms\nmax took 2.5 ms\n', '--results', 'wall');
  assert.equal(whole.results[0].method, 'wall');

  const [single] = (await print('done in 1.5 ms\n')).results;
  assert.match(single.notes[0], /wall time.*"done in 1\.5 ms"/);
});
