// deploy/install-deps, on a PATH that holds only mocks: nothing is ever installed.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { root, Sandbox } from '../support/harness.js';

const PROGRAMS = [
  ...[
    'cc',
    'c++',
    'git',
    'node',
    'npm',
    'glib-compile-resources',
    'cmake',
    'curl',
    'git-lfs',
    'openssl',
    'sqlite3',
    'python3',
  ],
  ...['chromium', 'clang-format-14', 'clang-tidy-14', 'shellcheck'],
];
const PACKAGES = [
  ...['libglib2.0-dev', 'libjson-c-dev', 'libsqlite3-dev', 'libmicrohttpd-dev'],
  ...['libcsv-dev', 'libyaml-dev', 'libzstd-dev', 'liblz4-dev'],
  ...['libcurl4-openssl-dev', 'libcmocka-dev', 'libbenchmark-dev', 'fonts-dejavu-core'],
];
const INSTALL = 'install --yes --no-remove --no-install-recommends';

/** Runs the installer on a machine that has everything but `without`. `mocks` are shell scripts. */
function install(t, groups, { without = [], packages = [], ubuntu = false, mocks = {} } = {}) {
  const box = new Sandbox(t);
  const calls = box.write('calls', '');
  const installed = [...PACKAGES, ...packages].filter((name) => !without.includes(name));
  const scripts = {
    ...Object.fromEntries(PROGRAMS.map((name) => [name, ''])),
    id: 'echo 0',
    'pkg-config': 'exit 1',
    'apt-get': `echo "$*" >> '${calls}'`,
    'dpkg-query': `case $3 in
      base-files) echo ${ubuntu ? '13ubuntu10' : '12.4+deb12u5'} ;;
      ${installed.join('|')}) echo install ok installed ;;
      *) echo deinstall ok config-files ;;
    esac`,
    ...mocks,
  };
  for (const [name, script] of Object.entries(scripts)) {
    if (!without.includes(name))
      box.write(`bin/${name}`, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  }
  for (const name of ['env', 'grep']) {
    const real = execFileSync('sh', ['-c', `command -v ${name}`], { encoding: 'utf8' }).trim();
    symlinkSync(real, join(box.dir, 'bin', name));
  }

  const { status, stderr } = spawnSync(join(root, 'deploy/install-deps'), groups, {
    env: { PATH: join(box.dir, 'bin') },
    encoding: 'utf8',
  });
  return { status, stderr, apt: readFileSync(calls, 'utf8').split('\n').filter(Boolean) };
}

test('a complete machine is left alone, in silence', (t) => {
  const outcome = install(t, ['run', 'test', 'lint', 'bench']);
  assert.deepEqual(outcome, { status: 0, stderr: '', apt: [] });
});

test('only what the group lacks is installed, and named', (t) => {
  const without = ['npm', 'libyaml-dev', 'libcmocka-dev', 'shellcheck'];
  const { status, stderr, apt } = install(t, ['run'], { without });
  assert.equal(status, 0);
  assert.match(stderr, /installing: npm libyaml-dev\n/);
  assert.deepEqual(apt, ['update --quiet', `${INSTALL} npm libyaml-dev`]);

  const everything = install(t, ['test', 'lint'], { without });
  assert.equal(everything.apt[1], `${INSTALL} npm libyaml-dev libcmocka-dev shellcheck`);
});

test("any of libcurl's conflicting packages will do, as will a library from elsewhere", (t) => {
  const without = ['libcurl4-openssl-dev'];
  assert.deepEqual(install(t, ['run'], { without, packages: ['libcurl4-gnutls-dev'] }).apt, []);
  assert.deepEqual(install(t, ['run'], { without, mocks: { 'pkg-config': 'exit 0' } }).apt, []);
});

test('the browser is one on the PATH, a package on Debian, or a snap where snaps run', (t) => {
  const browserFor = (machine) => install(t, ['test'], { without: ['chromium'], ...machine });
  assert.deepEqual(browserFor({ mocks: { 'google-chrome': '' } }).apt, []);
  assert.equal(browserFor({}).apt[1], `${INSTALL} chromium-headless-shell`);
  const desktop = browserFor({ ubuntu: true, mocks: { snap: '' } });
  assert.equal(desktop.apt[1], `${INSTALL} chromium-browser`);

  const container = browserFor({ ubuntu: true });
  assert.deepEqual([container.status, container.apt], [0, []]);
  assert.match(container.stderr, /no browser/);
});

test('a user with sudo installs through it', (t) => {
  const mocks = { id: 'echo 1000', sudo: '[ "$1" = -n ] && exit; echo "sudo $1" >&2; "$@"' };
  const { status, stderr, apt } = install(t, ['run'], { without: ['git'], mocks });
  assert.equal(status, 0);
  assert.equal(apt[1], `${INSTALL} git`);
  assert.match(stderr, /sudo apt-get\nsudo env\n/);
});

test('a user without the right is given the one command to run', (t) => {
  for (const sudo of [{}, { sudo: 'exit 1' }]) {
    const mocks = { id: 'echo 1000', ...sudo };
    const { status, stderr, apt } = install(t, ['run'], { without: ['git'], mocks });
    assert.deepEqual([status, apt], [1, []]);
    assert.ok(stderr.includes(`sudo sh -c 'apt-get update && apt-get ${INSTALL} git'`), stderr);
  }
});

test('a failed installation, a system without apt and an unknown group are errors', (t) => {
  const failed = install(t, ['run'], { without: ['git'], mocks: { 'apt-get': 'exit 100' } });
  assert.equal(failed.status, 1);
  assert.match(failed.stderr, /could not install: git/);

  const foreign = install(t, ['run'], { without: ['git', 'apt-get'] });
  assert.equal(foreign.status, 1);
  assert.match(foreign.stderr, /equivalents of: git/);

  assert.equal(install(t, ['everything']).status, 2);
});
