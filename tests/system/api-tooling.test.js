// The API as other tooling expects it: strict queries, filters, lists, CSV and plain HTTP.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { test } from 'node:test';

import { assertProblem, result, serve } from '../support/api.js';
import { eventually, root } from '../support/harness.js';

const items = async (daemon, path) => (await daemon.get(path)).items;

/** Sends the head of a request, and answers all that comes back until the server closes. */
async function exchange(daemon, line, ...headers) {
  const { hostname, port } = new URL(daemon.url);
  const socket = connect(port, hostname);
  socket.write([`${line} HTTP/1.1`, 'Host: localhost', ...headers, '', ''].join('\r\n'));
  return Buffer.concat(await socket.toArray()).toString();
}

/** Two projects on two devices, each failing from its second day on. */
async function serveTwoProjects(t) {
  const daemon = await serve(t);
  for (const [project, device, month] of [
    ['p', 'H100', '01'],
    ['q', 'L4', '02'],
  ]) {
    for (const [day, status] of ['ok', 'crashed'].entries()) {
      const results = [result({ status }), result({ benchmark: `=${project}`, value: 2 + day })];
      await daemon.post('runs', {
        project,
        device,
        time: `2026-${month}-0${day + 1}T00:00:00Z`,
        results,
      });
    }
  }
  return daemon;
}

test('every route refuses an unknown parameter, and names the nearest', async (t) => {
  const daemon = await serve(t);
  const { paths } = JSON.parse(readFileSync(join(root, 'schema/openapi.json')));
  for (const [path, methods] of Object.entries(paths).filter(([name]) => /^.api/.test(name))) {
    for (const method of Object.keys(methods)) {
      const address = `${path.replaceAll(/\{\w+\}/g, '9')}?nonsense=1`;
      assertProblem(await daemon.request(method, address), 400, /unknown parameter "nonsense"/);
    }
  }
  for (const [path, cause] of Object.entries({
    'series?devcie=a': /nearest known one is "device"/,
    'export?from=2026-01-01': /"since"/,
    'runs?Project=a': /"project"/,
    'token?project=a': /takes none/,
    'regressions?state=fixed&state=open': /"state" is given twice/,
  })) {
    assertProblem(await daemon.request('GET', path), 400, cause);
  }
  assert.equal(
    (await daemon.request('POST', 'import?dryrun=true', 'name,value,unit\na,1,s')).status,
    400,
  );
  assert.deepEqual(await items(daemon, 'runs?&limit=1&'), []);
  assert.equal((await daemon.request('GET', '/healthz?probe=1')).status, 200);
});

test('regressions and exports are filtered by time, project, benchmark and device', async (t) => {
  const daemon = await serveTwoProjects(t);
  await eventually(async () => (await items(daemon, 'regressions')).length === 2, 'the detector');
  for (const [filter, regressions, results] of [
    ['since=2026-02-01', 'q', 'qqqq'],
    ['until=2026-01-02', '', 'pp'],
    ['since=2026-01-02&until=2026-01-03', 'p', 'pp'],
    ['project=p', 'p', 'pppp'],
    ['device=L4', 'q', 'qqqq'],
    ['benchmark=sum', 'qp', 'ppqq'],
    ['benchmark=%3Dq', '', 'qq'],
    ['benchmark=sum&device=H100', 'p', 'pp'],
    ['project=p&device=L4', '', ''],
  ]) {
    const projects = (list) => list.map(({ project }) => project).join('');
    assert.equal(projects(await items(daemon, `regressions?${filter}`)), regressions, filter);
    const lines = (await daemon.get(`export?${filter}`)).trim().split('\n').map(JSON.parse);
    assert.equal(projects(lines.flatMap((line) => line.results ?? [])), results, filter);
    assert.deepEqual([lines[0].whole, lines.at(-1).end], [false, true]);
  }
});

test('projects and measured devices are listed, a page at a time', async (t) => {
  const daemon = await serveTwoProjects(t);
  await daemon.post('runs', { project: 'q', device: 'H100', time: 0, results: [result()] });
  const { items: first, next } = await daemon.get('projects?limit=1');
  const [counts, last_time] = [{ benchmarks: 2, failing: 1 }, '2026-01-02T00:00:00Z'];
  assert.deepEqual(first, [{ project: 'p', ...counts, series: 2, devices: ['H100'], last_time }]);
  const second = await daemon.get(`projects?limit=1&cursor=${next}`);
  assert.deepEqual([second.items[0].devices, second.next], [['H100', 'L4'], null]);
  assert.deepEqual(await items(daemon, 'devices/measured'), [
    { name: 'H100', benchmarks: 3, projects: ['p', 'q'] },
    { name: 'L4', benchmarks: 2, projects: ['q'] },
  ]);
  assert.equal((await items(daemon, 'devices/measured?project=p')).length, 1);
});

test('the latest values come as CSV, of however many series', async (t) => {
  const daemon = await serveTwoProjects(t);
  assert.deepEqual((await daemon.get('series?format=csv&project=p')).split('\r\n'), [
    'project,benchmark,variant,params,device,metric,method,unit,higher_is_better,' +
      'value,low,high,status,time,commit,branch,purpose',
    'p,sum,,{},H100,time,,ns,false,,,,crashed,2026-01-02T00:00:00Z,,,track',
    "p,'=p,,{},H100,time,,ns,false,3,,,ok,2026-01-02T00:00:00Z,,,track",
    '',
  ]);
  const results = Array.from({ length: 1200 }, (_, n) => result({ params: { n } }));
  await daemon.post('runs', { results });
  assert.equal((await daemon.get('series?format=csv')).split('\r\n').length, 1206);
});

test('HEAD of a stream has no body', async (t) => {
  const daemon = await serveTwoProjects(t);
  for (const path of ['export', 'export?format=csv', 'events', 'series?format=csv']) {
    const reply = await exchange(daemon, `HEAD /api/v1/${path}`, 'Connection: close');
    assert.match(reply, /^HTTP\/1.1 200 [^]*Content-Type: /);
    assert.equal(reply.indexOf('\r\n\r\n'), reply.length - 4, reply);
  }
});

test('a client that asks before it sends is refused before it sends', async (t) => {
  const daemon = await serve(t);
  const { token } = await daemon.post('tokens', { name: 'reader', role: 'read' });
  for (const path of ['runs', 'import', 'jobs']) {
    for (const length of [10, 1e9]) {
      const head = [`POST /api/v1/${path}`, 'Expect: 100-continue', `Content-Length: ${length}`];
      assert.match(await exchange(daemon, ...head), /^HTTP\/1.1 401 [^]*WWW-Authenticate: Bearer/);
      const asReader = await exchange(daemon, ...head, `Authorization: Bearer ${token}`);
      assert.match(asReader, /^HTTP\/1.1 403 /);
    }
  }
});

test('a comparison comes worst first, in pages, with counts of the whole', async (t) => {
  const daemon = await serve(t);
  const steady = (variant, value) => result({ variant, samples: Array(8).fill(value) });
  const after = { same: 100, halved: 50, little: 105, doubled: 200 };
  await daemon.post('runs', {
    commit: 'a',
    results: [
      ...[...Object.keys(after), 'broken', 'gone', 'lost'].map((name) => steady(name, 100)),
      result({ variant: 'once', value: 100 }),
    ],
  });
  await daemon.post('runs', {
    commit: 'b',
    results: [
      ...Object.entries(after).map(([name, value]) => steady(name, value)),
      result({ variant: 'broken', status: 'crashed' }),
      result({ variant: 'once', value: 300 }),
    ],
  });
  const pages = [];
  for (let cursor = ''; cursor !== null; cursor = pages.at(-1).next) {
    pages.push(await daemon.get(`compare?a=a&b=b&limit=1&cursor=${cursor}`));
  }
  assert.equal(
    pages.map(({ rows }) => rows.map(({ b }) => b.variant)).join(' '),
    'broken once doubled little same halved',
  );
  assert.deepEqual(
    pages.flatMap(({ only_a }) => only_a.map(({ variant }) => variant)),
    ['gone', 'lost'],
  );
  const counts = { failed: 1, worse: 2, unknown: 1, 'within noise': 1, better: 1 };
  assert.deepEqual(pages[3].counts, { ...counts, only_a: 2, only_b: 0 });
  assert.ok(Math.abs(pages[0].mean - (3 * 1.05) ** (1 / 5)) < 1e-12);
  const { rows } = await daemon.get('compare?a=a&b=b&reading=better,within_noise');
  assert.equal(rows.map(({ b }) => b.variant).join(' '), 'same halved');
});
