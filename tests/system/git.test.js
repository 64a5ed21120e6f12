// Repositories as people and CI systems have them, under gates, comparisons and watches.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { test } from 'node:test';

import { eventually, Sandbox } from '../support/harness.js';

const IDENTITY =
  '[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n';
const POINTER = /is a Git LFS pointer/;

/** A home with its own git settings, and a repository `repo` that reports the size of `input`. */
class Home {
  constructor(t, { input = 'input', init = [] } = {}) {
    this.sandbox = new Sandbox(t, { GIT_CONFIG_NOSYSTEM: '1', no_proxy: '127.0.0.1' });
    this.sandbox.env.GIT_CONFIG_GLOBAL = this.sandbox.write('gitconfig', IDENTITY);
    this.git('.', 'init', '-q', ...init, 'repo');
    const line = `{\\"benchmark\\":\\"size\\",\\"unit\\":\\"us\\",\\"value\\":$size.0000}`;
    this.sandbox.write('repo/run.sh', `size=$(cat ${input} | wc -c)\necho "${line}"\n`);
    this.sandbox.write('repo/warptrend.yaml', 'run: sh run.sh\n');
  }

  path(name) {
    return join(this.sandbox.dir, name);
  }

  git(directory, ...args) {
    const options = { cwd: this.path(directory), env: this.sandbox.env, stdio: 'pipe' };
    return `${execFileSync('git', ['-c', 'protocol.file.allow=always', ...args], options)}`.trim();
  }

  /** Commits everything, with a file `input` of that size if one is given. */
  commit(directory, size) {
    if (size) this.sandbox.write(`${directory}/input`, 'x'.repeat(size));
    this.git(directory, 'add', '-A');
    this.git(directory, 'commit', '-q', '--allow-empty', '-m', `size ${size}`);
    return this.git(directory, 'rev-parse', 'HEAD');
  }

  library(name, size) {
    this.git('.', 'init', '-q', name);
    this.commit(name, size);
  }

  /** `main` at 100, then moved on; and `change`, checked out, which left it and is at 50. */
  diverge() {
    const base = this.commit('repo', 100);
    this.commit('repo', 300);
    this.commit('repo', 400);
    this.git('repo', 'checkout', '-qb', 'change', base);
    this.commit('repo', 70);
    this.commit('repo', 50);
    this.git('repo', 'config', 'uploadpack.allowFilter', 'true');
    return base;
  }

  clone(...options) {
    this.git('.', 'clone', '-q', ...options, `file://${this.path('repo')}`, 'clone');
  }

  run(directory, args, env) {
    return this.sandbox.json([...args, '--device', 'cpu'], { cwd: this.path(directory), env });
  }

  /** The sizes that a gate or a comparison saw on its two sides. */
  async sizes(directory, args, env) {
    const { comparisons, stderr, error } = await this.run(directory, args, env);
    assert.ok(comparisons?.length, error ?? stderr);
    return [comparisons[0].a.value / 1000, comparisons[0].b.value / 1000];
  }

  gate(directory, base, env) {
    return this.sizes(directory, ['gate', '--base', base], env);
  }

  async watch(repository) {
    const added = await this.run('.', ['watch', 'add', repository, '--name', 'w', '--repeat', '1']);
    assert.equal(added.code, 0, added.stderr);
  }

  /** The size that a night measures. */
  async night(env) {
    const { results, stderr, error } = await this.run('.', ['watch', 'run', 'w'], env);
    assert.equal(results?.[0]?.status, 'ok', error ?? stderr);
    return results[0].value / 1000;
  }
}

for (const where of ['repo', 'linked']) {
  test(`a gate in a hook leaves the commit alone, in the worktree "${where}"`, async (t) => {
    const home = new Home(t);
    const manifest = 'build: git read-tree HEAD && git describe --tags\nrun: sh run.sh\n';
    home.sandbox.write('repo/warptrend.yaml', manifest);
    home.commit('repo', 100);
    home.git('repo', 'tag', 'v1');
    if (where === 'linked') home.git('repo', 'worktree', 'add', '-qb', 'change', '../linked');
    else home.git('repo', 'checkout', '-qb', 'change');
    home.sandbox.write(`${where}/warptrend.yaml`, 'run: sh run.sh\n');
    const hook = `#!/bin/sh\nexec '${home.sandbox.program}' gate --base main --device cpu\n`;
    home.sandbox.write('repo/.git/hooks/pre-commit', hook, { mode: 0o755 });
    home.sandbox.write(`${where}/input`, 'x'.repeat(50));
    home.git(where, 'commit', '-qam', 'smaller');
    assert.equal(home.git(where, 'show', 'HEAD:input').length, 50);
    assert.equal(home.git(where, 'status', '--porcelain', '--branch'), '## change');
  });
}

test("the user's hooks, output settings and locks change no answer", async (t) => {
  const home = new Home(t);
  home.diverge();
  for (const name of ['post-checkout', 'reference-transaction', 'post-index-change', 'monitor']) {
    const text = `#!/bin/sh\necho ${name} >>'${home.path('ran')}'\nexit 1\n`;
    home.sandbox.write(`hooks/${name}`, text, { mode: 0o755 });
  }
  home.sandbox.write(
    'gitconfig',
    `[core]\nhooksPath = ${home.path('hooks')}\nfsmonitor = ${home.path('hooks/monitor')}
sparseCheckout = true\n[color]\nui = always\n[clone]\ndefaultRemoteName = upstream
[safe]\nbareRepository = explicit\n[url "${home.sandbox.dir}/"]\ninsteadOf = team:\n`,
  );
  home.sandbox.write('repo/.git/index.lock', '');
  const env = { GIT_TRACE: '/dev/stdout', GIT_GLOB_PATHSPECS: '1' };
  assert.deepEqual(await home.gate('repo', 'main', env), [100, 50]);
  await home.watch('team:repo');
  assert.equal(await home.night(env), 50);
  assert.ok(!existsSync(home.path('ran')));
});

const clones = [
  ['--filter=blob:none'],
  ['--filter=tree:0', '--origin=upstream'],
  ['--depth=1', '--no-single-branch'],
  ['--depth=1', '--no-single-branch', '--filter=blob:none'],
];
for (const options of clones) {
  test(`a clone made with ${options.join(' ')} can be watched and gated`, async (t) => {
    const home = new Home(t);
    home.diverge();
    home.clone(...options);
    await home.watch(home.path('clone'));
    assert.equal(await home.night(), 50);
    rmSync(home.path('clone'), { recursive: true });
    home.clone(...options);
    home.commit('clone', 40);
    const refs = home.git('clone', 'show-ref', '--head');
    assert.deepEqual(await home.gate('clone', `${home.git('clone', 'remote')}/main`), [100, 40]);
    assert.equal(home.git('clone', 'show-ref', '--head'), refs);
  });
}

test('a shallow clone that lacks the base, or cannot be deepened, says so', async (t) => {
  const home = new Home(t);
  home.diverge();
  home.clone('--depth=1', '--no-single-branch');
  assert.match((await home.run('clone', ['compare', '.@HEAD~1', '.'])).error, /shallow clone/);
  rmSync(home.path('repo'), { recursive: true });
  const { error, code } = await home.run('clone', ['gate', '--base', 'origin/main']);
  assert.match(error, /git fetch --unshallow/);
  assert.equal(code, 2);
});

test('a repository with SHA-256 ids can be watched and gated', async (t) => {
  const home = new Home(t, { init: ['--object-format=sha256'] });
  home.diverge();
  assert.deepEqual(await home.gate('repo', 'main'), [100, 50]);
  await home.watch(`file://${home.path('repo')}`);
  assert.equal(await home.night(), 50);
});

test('a Git LFS pointer is never measured in place of its file', async (t) => {
  const home = new Home(t);
  home.git('repo', 'lfs', 'install', '--local');
  home.git('repo', 'lfs', 'track', 'input');
  home.commit('repo', 5000);
  home.commit('repo', 4000);
  home.clone();
  home.git('.', 'config', '--global', 'lfs.fetchExclude', '*');
  const env = { GIT_LFS_SKIP_SMUDGE: '1' };
  assert.deepEqual(await home.gate('repo', 'HEAD~1', env), [5000, 4000]);
  assert.equal(home.git('repo', 'status', '--porcelain'), '');
  assert.deepEqual(await home.sizes('clone', ['compare', '.@HEAD~1', '.@HEAD']), [5000, 4000]);
  await home.watch(`file://${home.path('repo')}`);
  assert.equal(await home.night(env), 4000);

  assert.match((await home.run('clone', ['gate', '--base', 'HEAD~1'])).error, POINTER);
  rmSync(home.path('repo/.git/lfs'), { recursive: true });
  const { error } = await home.run('repo', ['compare', '.@HEAD~1', '.']);
  assert.match(error, /input: smudge filter lfs failed/);
});

test('a watch follows submodules that are nested, moved and removed', async (t) => {
  const home = new Home(t, { input: '$(find . -name input)' });
  home.library('inner', 1);
  home.library('lib', 100);
  home.git('lib', 'submodule', 'add', '../inner', 'inner');
  home.commit('lib');
  home.git('repo', 'submodule', 'add', '../lib', 'lib');
  home.commit('repo');
  await home.watch(`file://${home.path('repo')}`);
  assert.equal(await home.night(), 101);

  home.git('.', 'clone', '-q', 'lib', 'fork');
  home.commit('fork', 80);
  home.git('repo', 'submodule', 'set-url', 'lib', home.path('fork'));
  home.git('repo', 'submodule', 'update', '--remote');
  home.commit('repo');
  assert.equal(await home.night(), 81);

  home.git('repo', 'mv', 'lib', 'moved');
  home.commit('repo');
  assert.equal(await home.night(), 81);

  home.git('repo', 'rm', '-qf', 'moved');
  home.commit('repo', 10);
  assert.equal(await home.night(), 10);
});

test("a clone's submodules come from the clone, or from beside its remote", async (t) => {
  const home = new Home(t, { input: 'lib/input' });
  home.library('lib', 100);
  home.sandbox.write('lib/warptrend.yaml', 'run: sh ../run.sh\n');
  home.git('repo', 'submodule', 'add', '../lib', 'lib');
  home.commit('repo');
  home.git('.', 'clone', '-q', 'repo', 'far/clone');
  await home.watch(home.path('far/clone'));
  assert.equal(await home.night(), 100);

  home.git('far/clone', 'submodule', 'update', '--init');
  rmSync(home.path('lib'), { recursive: true });
  home.commit('far/clone/lib', 60);
  home.commit('far/clone');
  assert.deepEqual(await home.sizes('far/clone', ['compare', '.@HEAD~1', '.@HEAD']), [100, 60]);
  assert.equal(await home.night(), 60);
});

test('a submodule that was removed is still had from the clone, with those in it', async (t) => {
  const home = new Home(t, { input: '$(find . -name input)' });
  home.library('inner', 1);
  home.library('lib', 100);
  home.git('lib', 'submodule', 'add', '../inner', 'inner');
  home.commit('lib');
  home.git('repo', 'submodule', 'add', '../lib', 'lib');
  home.git('repo', 'submodule', 'update', '--init', '--recursive');
  home.commit('repo');
  home.git('repo', 'rm', '-q', 'lib');
  home.commit('repo', 10);
  for (const name of ['lib', 'inner']) rmSync(home.path(name), { recursive: true });
  assert.deepEqual(await home.sizes('repo', ['compare', '.@HEAD~1', '.@HEAD']), [101, 10]);
});

test('bisecting passes over a commit whose submodule cannot be had', async (t) => {
  const home = new Home(t);
  const base = home.commit('repo', 100);
  await home.watch(home.path('repo'));
  await home.night();
  home.sandbox.write('repo/.gitmodules', '[submodule "lib"]\npath = lib\nurl = ../gone\n');
  home.git('repo', 'add', '.gitmodules');
  home.git('repo', 'update-index', '--add', '--cacheinfo', `160000,${'1'.repeat(40)},lib`);
  home.git('repo', 'commit', '-qm', 'a submodule that was never pushed');
  const tip = home.commit('repo', 200);
  assert.equal(await home.night(), 200);
  const { items } = await home.sandbox.json(['regressions']);
  assert.deepEqual(
    items.map(({ last_good, first_bad, commit }) => [last_good, first_bad, commit]),
    [[base, tip, null]],
  );
});

test('stale locks and a damaged checkout cost no night, and no tree around it', async (t) => {
  const home = new Home(t);
  home.git('.', 'init', '-q');
  home.sandbox.write('.gitignore', '*\n!.gitignore\n');
  const outer = home.commit('.');
  home.commit('repo', 100);
  await home.watch(home.path('repo'));
  await home.night();
  const [device] = readdirSync(`${home.sandbox.data}/watches/w`);
  const own = `${home.sandbox.data}/watches/w/${device}`;
  for (const name of ['HEAD', 'config', 'index', 'packed-refs', 'refs/heads/watched']) {
    for (const where of ['objects.git', 'tip/.git'])
      writeFileSync(`${own}/${where}/${name}.lock`, '');
  }
  const built = `${own}/tip/built`;
  writeFileSync(built, '');
  home.commit('repo', 90);
  assert.equal(await home.night(), 90);
  assert.ok(existsSync(built));

  for (const name of ['HEAD', 'index']) writeFileSync(`${own}/tip/.git/${name}`, 'damaged');
  home.commit('repo', 80);
  assert.equal(await home.night(), 80);
  assert.equal(home.git('.', 'rev-parse', 'HEAD'), outer);
});

test("a checkout that git refuses gives git's reason", async (t) => {
  const home = new Home(t);
  home.diverge();
  const commands = [
    ['gate', '--base', 'main'],
    ['compare', '.@main', '.'],
    ['run', '.'],
  ];
  const refuses = async (reason) => {
    for (const command of commands) assert.match((await home.run('repo', command)).error, reason);
  };
  if (process.getuid() === 0) {
    chownSync(home.path('repo'), 1, 1);
    await refuses(/dubious ownership/);
    home.git('.', 'config', '--global', 'safe.directory', home.path('repo'));
    assert.deepEqual(await home.gate('repo', 'main'), [100, 50]);
  }
  home.sandbox.write('repo/.git/config', '[oops');
  await refuses(/bad config line/);
});

test('a project deep in a directory that git ignores is copied whole', async (t) => {
  const home = new Home(t);
  home.commit('repo', 100);
  home.sandbox.write('repo/.gitignore', 'scratch/\n');
  home.git('repo', 'checkout-index', '-a', '--prefix=scratch/a/b/');
  const { url } = await home.sandbox.serve();
  const { results, error } = await home.run('repo/scratch/a/b', ['run', '.', '--server', url]);
  assert.equal(results?.[0].value, 100000, error);
});

/** Serves the home's bare repositories to whoever has the password, and never answers for /slow. */
async function serveRepositories(t, home, password) {
  const server = createServer((request, response) => {
    const path = home.path(request.url.split('?')[0]);
    if (request.url.startsWith('/slow')) {
      server.emit('waiting');
    } else if (request.headers.authorization !== `Basic ${btoa(`ci:${password}`)}`) {
      response.writeHead(401, { 'www-authenticate': 'Basic realm="git"' }).end();
    } else if (existsSync(path)) {
      response.end(readFileSync(path));
    } else {
      response.writeHead(404).end();
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close().closeAllConnections());
  return server;
}

test("a URL's credentials reach its submodules, and nothing that is shown or stored", async (t) => {
  const home = new Home(t, { input: 'lib/input' });
  const server = await serveRepositories(t, home, 'hunter2');
  const host = `127.0.0.1:${server.address().port}`;
  home.library('lib', 100);
  home.git('repo', 'submodule', 'add', '../lib', 'lib');
  home.sandbox.write('repo/warptrend.yaml', 'build: git remote -v\nrun: sh run.sh\n');
  home.commit('repo');
  for (const name of ['repo', 'lib']) {
    home.git('.', 'clone', '-q', '--bare', name, `www/${name}`);
    home.git(`www/${name}`, 'update-server-info');
  }
  await home.watch(`http://ci:hunter2@${host}/www/repo`);
  assert.equal(await home.night(), 100);
  const search = () => execFileSync('grep', ['-rl', 'hunter2', `${home.sandbox.data}/watches`]);
  assert.throws(search, { status: 1 });

  rmSync(home.path('www/lib'), { recursive: true });
  rmSync(`${home.sandbox.data}/watches`, { recursive: true });
  const failed = await home.run('.', ['watch', 'run', 'w']);
  assert.match(failed.stdout + failed.stderr, /submodule lib: .*not found/);
  for (const url of ['ftps://ci:hunter2@h/r', 'ssh://ci:hunter2@h/r', 'https://ci:a/hunter2@h/r']) {
    const added = await home.run('.', ['watch', 'add', url, '--name', 'w', '--branch', 'main']);
    assert.match(added.repository, /^\w+:\/\/h\/r$/);
  }
  const shown = [failed, await home.sandbox.run(['jobs', '--json'])];
  assert.doesNotMatch(JSON.stringify(shown), /hunter2/);
});

test('a night that waits for a remote can be cancelled', async (t) => {
  const home = new Home(t);
  const server = await serveRepositories(t, home, '');
  const daemon = await home.sandbox.serve();
  const repository = `http://127.0.0.1:${server.address().port}/slow`;
  const waiting = once(server, 'waiting');
  await daemon.post('watches', { name: 'w', repository });
  await waiting;
  const { id } = await eventually(async () => (await daemon.get('jobs')).items[0], 'the job');
  await daemon.post(`jobs/${id}/cancel`);
  assert.equal((await daemon.job(id)).state, 'cancelled');
});
