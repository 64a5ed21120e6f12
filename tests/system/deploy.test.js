// What an administrator installs: the tree, the package, the unit, the configuration and the proxy.
import assert from 'node:assert/strict';
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { result } from '../support/api.js';
import { GpuSandbox } from '../support/gpu.js';
import { build, eventually, needsToolkit, root, Sandbox } from '../support/harness.js';
import { twiceInPython, useNumPy, writeBenchmark } from '../support/python.js';

const deployed = (name) => readFileSync(join(root, 'deploy', name), 'utf8');
const needs = (program) => spawnSync('which', [program]).status !== 0 && `needs ${program}`;
const output = (program, ...words) =>
  execFileSync(program, words, {
    cwd: root,
    encoding: 'utf8',
    env: { ...process.env, MAKEFLAGS: '' },
  });
const install = (...variables) =>
  output('make', '--old-file=all', 'install-files', `BUILD=${build}`, ...variables);

test('an installed tree works alone', { skip: needsToolkit }, async (t) => {
  const box = new GpuSandbox(t);
  const prefix = join(box.dir, 'my prefix');
  install(`PREFIX=${prefix}`);
  box.program = join(prefix, 'bin/warptrend');
  const own = box.write('own.cu', readFileSync(join(root, 'examples/saxpy.cu')));
  for (const [name, device] of [
    ['sum', 'cpu'],
    [own, '0'],
    [writeBenchmark(useNumPy(box), twiceInPython()), 'cpu'],
  ]) {
    const { code, stderr } = await box.run([
      'run',
      name,
      '--device',
      device,
      '--param',
      'n=99',
      '--check-only',
    ]);
    assert.equal(code, 0, stderr);
  }
  assert.ok(!output('ldd', join(prefix, 'lib/warptrend/warptrend-worker')).includes(build));
});

test(
  'the package holds a working tree, and names its libraries',
  { skip: needs('dpkg-shlibdeps') },
  async (t) => {
    const box = new Sandbox(t);
    const tree = join(box.dir, 'debian/warptrend');
    install(`DESTDIR=${tree}`, 'PREFIX=/usr');
    output('deploy/debian/pack', tree, '0', join(box.dir, 'p.deb'));
    assert.match(
      output('dpkg-deb', '--field', join(box.dir, 'p.deb'), 'Depends'),
      /libmicrohttpd.*gcc/,
    );
    output('dpkg-deb', '--extract', join(box.dir, 'p.deb'), join(box.dir, 'root'));
    assert.ok(existsSync(join(box.dir, 'root/usr/lib/python3/dist-packages/warptrend/py.typed')));
    box.program = join(box.dir, 'root/usr/bin/warptrend');
    assert.equal(
      (await box.run(['serve', '--check', '--config', 'root/etc/warptrend/warptrend.yaml'])).code,
      0,
    );
  },
);

test('systemd accepts the unit', { skip: needs('systemd-analyze') }, (t) => {
  const { dir } = new Sandbox(t);
  install(`PREFIX=${dir}`);
  const unit = join(dir, 'lib/systemd/system/warptrend.service');
  const { status, stderr } = spawnSync('systemd-analyze', ['verify', '--man=no', unit], {
    encoding: 'utf8',
  });
  assert.deepEqual(
    [status, stderr.split('\n').filter((line) => line.includes('warptrend'))],
    [0, []],
  );
});

test('the unit has root make the files of every GPU, and allows confinement and locks', () => {
  const unit = deployed('warptrend.service');
  assert.match(unit, /^ExecStartPre=-\+\S*nvidia-smi /m);
  assert.match(unit, /^RestrictNamespaces=user mnt$/m);
  assert.match(unit, /^ReadWritePaths=.*\/run\/lock.*\/dev\/shm/m);
});

test('the daemon reports readiness, feeds the watchdog, and logs whole lines', async (t) => {
  const box = new Sandbox(t);
  const path = join(box.dir, 'notify');
  const script = `import socket\ns = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)\ns.bind("${path}")\nwhile True: print(s.recv(99), flush=True)`;
  const listener = spawn('python3', ['-c', script]);
  t.after(() => listener.kill());
  let heard = '';
  listener.stdout.on('data', (text) => (heard += text));
  await eventually(() => existsSync(path), 'the socket');
  const daemon = await box.serve([], { env: { NOTIFY_SOCKET: path, WATCHDOG_USEC: '90000' } });
  await eventually(() => /READY=1[^]*WATCHDOG=1/.test(heard), 'both');

  const command = { name: 'two\nlines', run: 'test -z "$NOTIFY_SOCKET"' };
  const job = await daemon.job(
    (await daemon.post('jobs', { kind: 'exec', source: { files: { a: '' } }, command })).id,
  );
  assert.equal(job.result.results[0].status, 'ok');
  assert.match((await daemon.stop()).stderr, /^job 1 \(two lines on cpu\): done$/m);
});

test("the service's configuration loads with every line in use, and mistakes are named", async (t) => {
  const box = new Sandbox(t, { WARPTREND_SECRET_SLACK: 'http://127.0.0.1:1/' });
  const check = (text) => box.run(['serve', '--check', '--config', box.write('site.yaml', text)]);
  const whole = await check(
    deployed('warptrend.yaml')
      .replace(/^# .*\n# .*\n/, '')
      .replaceAll(/^# /gm, ''),
  );
  assert.equal(whole.code, 0, whole.stderr);
  for (const mistake of [
    'executor: slurm',
    'reads: secret',
    'run_as: x',
    'retention: {days: soon}',
    'slurm: {queue: a}',
  ]) {
    assert.match(
      (await check(`listen: localhost:1\n${mistake}\n`)).stderr,
      /site\.yaml.*\b2\b/,
      mistake,
    );
  }
});

test('every command has examples, and is in the man page', async (t) => {
  const box = new Sandbox(t);
  const names = [
    ...(await box.run(['--help'])).stdout.matchAll(/^ {2}([a-z]+(?: [a-z]+)?) +[A-Z]/gm),
  ];
  assert.ok(names.length > 30);
  for (const [, name] of names) {
    const { stdout } = await box.run([...name.split(' '), '--help']);
    assert.match(stdout, /\n {2}.*warptrend [a-z]/, name);
    assert.doesNotMatch(stdout, /OPTION\?/, name);
    assert.match(deployed('warptrend.1'), new RegExp(`^\\.BR? .*\\b${name.split(' ')[0]}\\b`, 'm'));
  }
});

test('behind nginx, under a sub-path', { skip: needs('nginx') }, async (t) => {
  const box = new Sandbox(t);
  const daemon = await box.serve([
    '--config',
    box.write('site.yaml', 'public_url: http://trend.test/perf/'),
  ]);
  const socket = join(box.dir, 'nginx.socket');
  const temporary = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map(
    (kind) => `${kind}_temp_path ${box.dir};`,
  );
  const location = deployed('nginx.conf').replace('http://127.0.0.1:8470', daemon.url);
  const config = `daemon off; master_process off; pid pid; events {}
    http { access_log off; ${temporary.join(' ')} server { listen unix:${socket};\n${location} } }`;
  const nginx = spawn('nginx', [
    '-p',
    box.dir,
    '-e',
    'stderr',
    '-c',
    box.write('nginx.conf', config),
  ]);
  t.after(() => nginx.kill());
  await eventually(() => existsSync(socket), 'nginx', 20);

  const words = (path) => [
    '--silent',
    '--noproxy',
    '*',
    '--unix-socket',
    socket,
    `http://trend.test/perf/${path}`,
  ];
  assert.match(output('curl', ...words('')), /<title>/);
  const events = spawn('curl', ['--no-buffer', ...words('api/v1/events?cursor=0')]);
  t.after(() => events.kill());
  const large = box.write(
    'run.json',
    JSON.stringify({ results: [result()] }) + ' '.repeat(2 << 20),
  );
  const headers = [
    '-H',
    `Authorization: Bearer ${daemon.token}`,
    '-H',
    'Origin: http://trend.test',
  ];
  assert.match(
    output('curl', ...headers, '--data-binary', `@${large}`, ...words('api/v1/runs')),
    /"created":true/,
  );
  let heard = '';
  while (!heard.includes('run')) heard += (await once(events.stdout, 'data'))[0];
});
