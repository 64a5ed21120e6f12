// Hosts that are not ready, and `warptrend install`.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { assertAllOk } from '../support/benchmarks.js';
import { build, needsToolkit, root, Sandbox } from '../support/harness.js';
import { Project } from '../support/programs.js';
import { Held } from './held.js';
import { copyInstallation, Network, VERSION } from './network.js';

const REMEDY = /run: warptrend install lab$/;

async function setUp(t, options) {
  const near = new Sandbox(t);
  new Project(near);
  const network = await Network.start(t, near);
  const lab = await network.add('lab', { hasWarptrend: false, ...options });
  const libraries = join(lab.home, '.local/lib');
  return {
    near,
    network,
    lab,
    copy: join(libraries, `warptrend-${VERSION}`),
    /** The directories of whole copies, and whatever else has been left beside them. */
    copies: () => fs.readdirSync(libraries).filter((name) => name !== `warptrend-${VERSION}`),
    run: () => near.json(['run', './project', '--device', 'ssh://lab/cpu']),
    install: (...words) => near.json(['install', 'lab', ...words]),
  };
}

function assertFails({ code, error, stderr }, reason, expectedCode = 6) {
  assert.equal(code, expectedCode, stderr);
  assert.match(error, reason);
}

const assertDone = ({ code, stderr }) => assert.equal(code, 0, stderr);

/** Changes a name inside a program, for one of the same length. */
function patch(path, from, to) {
  const bytes = fs.readFileSync(path, 'latin1');
  assert.ok(bytes.includes(from) && from.length === to.length);
  fs.writeFileSync(path, bytes.replaceAll(from, to), 'latin1');
}

/** Makes the sandbox use a copy of the build, and answers its directory. */
function useCopy(box) {
  const directory = fs.mkdtempSync(join(box.dir, 'copy-'));
  copyInstallation(directory);
  box.program = join(directory, 'warptrend');
  return directory;
}

test('a host without warptrend gets the command that fixes it', async (t) => {
  const { run, install } = await setUp(t);
  assertFails(await run(), REMEDY);
  const installed = await install();
  assertDone(installed);
  assert.deepEqual([installed.host, installed.version], ['lab', VERSION]);
  assertAllOk(await run());
});

test('so does one with another version', async (t) => {
  const other = VERSION.replace(/\d/g, '9');
  const prepare = (box) => patch(join(box.dir, 'bin/warptrend'), VERSION, other);
  const { run, install } = await setUp(t, { hasWarptrend: true, prepare });
  const refused = await run();
  assertFails(refused, REMEDY);
  assert.ok(refused.error.includes(other), refused.error);
  assertDone(await install());
  assertAllOk(await run());
});

test('one that was built there, for its user alone, is found', async (t) => {
  const prepare = (box) => copyInstallation(join(box.dir, '.local/lib/warptrend'));
  const { run } = await setUp(t, { prepare });
  assertAllOk(await run());
});

test('login scripts may print', async (t) => {
  const noise = String.raw`printf 'Welcome\n\0\377{"a": 1}\nno line break'; echo quota >&2`;
  const { run, install } = await setUp(t, { prepare: (box) => box.write('.bashrc', noise) });
  assertFails(await run(), REMEDY);
  assertDone(await install());
  assertAllOk(await run());
});

test('an unknown host key is refused, and not learnt', async (t) => {
  const { network, run, install } = await setUp(t, { isKnown: false });
  for (const outcome of [await run(), await install()]) {
    assertFails(outcome, /lab.*Host key verification failed/s);
    assert.doesNotMatch(outcome.error, REMEDY);
  }
  assert.equal(fs.readFileSync(network.knownHosts, 'utf8'), '');

  assertDone(await install('--', '-o', 'StrictHostKeyChecking=accept-new'));
  assertAllOk(await run());
});

test("a host that is down is reported in ssh's words", async (t) => {
  const { lab, run, install } = await setUp(t);
  await lab.halt();
  for (const outcome of [await run(), await install()]) {
    assertFails(outcome, /lab.*Connection refused/s);
    assert.doesNotMatch(outcome.error, REMEDY);
  }
});

test('a host is a name, and nothing else', async (t) => {
  const { near } = await setUp(t);
  assertFails(await near.json(['install', 'lab; true']), /is not \[USER@\]HOST/, 2);
  for (const device of ['ssh://-V/cpu', 'ssh:///0']) {
    assertFails(await near.json(['run', 'sum', '--device', device]), /HOST/, 2);
  }
});

test('a copy has the same files from a build as from an installation', async (t) => {
  const { near, copy, install } = await setUp(t);
  const prefix = join(near.dir, 'my prefix');
  const make = ['--old-file=all', 'install-files', `BUILD=${build}`, `PREFIX=${prefix}`];
  execFileSync('make', make, { cwd: root, env: { ...process.env, MAKEFLAGS: '' } });
  const list = (directory) =>
    fs.readdirSync(directory, { recursive: true }).filter((name) => !name.startsWith('.'));
  for (const program of [near.program, join(prefix, 'bin/warptrend')]) {
    near.program = program;
    assertDone(await install());
    assert.deepEqual(list(copy).sort(), list(join(prefix, 'lib/warptrend')).sort());
  }
});

test('a new copy spares a running job, and removes the copy before last', async (t) => {
  const { near, lab, copy, copies, install } = await setUp(t);
  const held = new Held(lab, 'job');
  copyInstallation(copy);
  assertDone(await install());
  const [first] = copies();

  const running = near.json(['run', held.writeTo(near), '--device', 'ssh://lab/cpu']);
  await held.started();
  assertDone(await install());
  assert.notEqual(fs.readlinkSync(copy), first);
  assert.ok(copies().includes(first));
  held.release();
  assertAllOk(await running);

  assertDone(await install());
  assert.deepEqual([copies().length, copies().includes(first)], [2, false]);
});

test('a copy that cannot run there leaves the one before', async (t) => {
  const { near, lab, copy, copies, run, install } = await setUp(t);
  assertDone(await install());
  const before = [fs.readlinkSync(copy), copies()];
  async function assertRefused(reason) {
    assertFails(await install(), reason);
    assert.deepEqual([fs.readlinkSync(copy), copies()], before);
  }
  async function refusedWith(name, script, reason) {
    const path = lab.box.write(`bin/${name}`, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
    await assertRefused(reason);
    fs.rmSync(path);
  }

  await t.test('on another architecture', () =>
    refusedWith('uname', 'echo Linux s390x', /lab is Linux s390x.*make install/),
  );

  await t.test('when only a part arrives', () =>
    refusedWith('tar', 'head -c 1000000 | /bin/tar "$@"', /cannot install on lab: .*EOF/),
  );

  await t.test('without a library', async () => {
    const directory = useCopy(near);
    const linked = execFileSync('ldd', [near.program], { encoding: 'utf8' });
    const [, name, path] = linked.match(/(libcsv\S+) => (\S+)/);
    const rare = name.replace('csv', 'vsc');
    patch(near.program, name, rare);
    fs.symlinkSync(path, join(directory, rare));
    near.env.LD_LIBRARY_PATH = directory;
    await assertRefused(RegExp(`cannot run on lab, which lacks ${rare}\\. .*make install`));
  });
  assertAllOk(await run());
});

test('a copy that cannot use the GPUs says why', async (t) => {
  const { near, run, install } = await setUp(t);
  const directory = useCopy(near);

  await t.test("if the host's toolkit is another", { skip: needsToolkit }, async () => {
    assert.equal((await install()).gpu_problem, null);
    patch(join(directory, 'libwarptrend-cuda.so'), 'libcudart.so.1', 'libcudart.so.9');
    patch(join(directory, 'libwarptrend-cupti.so'), 'GLIBC_2.', 'GLIBC_9.');
    const lacks = /needs (GLIBC_9[\d.]+, )+libcudart\.so\.9\d\. Install/;
    assert.match((await install()).gpu_problem, lacks);
  });

  await t.test('if it was built without one', async () => {
    for (const name of ['cuda', 'cupti', 'instruments']) {
      fs.rmSync(join(directory, `libwarptrend-${name}.so`), { force: true });
    }
    const { code, stdout } = await near.run(['install', 'lab']);
    assert.equal(code, 0);
    assert.match(stdout, /runs on lab[^]*without the CUDA toolkit.*only the CPU/);
    assertAllOk(await run());
  });
});
