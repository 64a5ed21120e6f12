// tests/run, on a tree of made-up tests: a runner that misses a failure hides every other bug.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { root, Sandbox } from '../support/harness.js';

class Tree extends Sandbox {
  constructor(t) {
    super(t);
    this.write('package.json', '{"type": "module"}');
    mkdirSync(join(this.dir, 'build/unit'), { recursive: true });
    for (const path of ['tests/run', 'tests/runner']) {
      cpSync(join(root, path), join(this.dir, path), { recursive: true });
    }
  }

  script(name, body) {
    this.write(`tests/${name}.test.js`, `import { describe, test } from 'node:test';\n${body}`);
  }

  compile(name, source, ...flags) {
    const output = join(this.dir, name);
    execFileSync('cc', ['-g', this.write('source.c', source), '-o', output, ...flags]);
    return output;
  }

  runTests(...filters) {
    const { status, stdout, stderr } = spawnSync(join(this.dir, 'tests/run'), filters, {
      env: { PATH: process.env.PATH, WARPTREND_BUILD: join(this.dir, 'build') },
      encoding: 'utf8',
    });
    return { status, stdout, stderr, summary: stdout.trimEnd().split('\n').at(-1) };
  }
}

const CMOCKA_PROGRAM = `
  #include <setjmp.h>
  #include <stdarg.h>
  #include <stddef.h>
  #include <cmocka.h>
  static void passes(void **state) {}
  static void fails(void **state) { assert_int_equal(1, 2); }
  static void skips(void **state) { skip(); }
  int main(void) {
    const struct CMUnitTest tests[] = {
      cmocka_unit_test(passes), cmocka_unit_test(fails), cmocka_unit_test(skips)};
    return cmocka_run_group_tests(tests, NULL, NULL);
  }`;

test('one last line counts unit, system and browser tests', (t) => {
  const tree = new Tree(t);
  tree.compile('build/unit/mixed_test', CMOCKA_PROGRAM, '-lcmocka');
  tree.script(
    'system/a',
    `describe('group', () => { test('a', () => {}); test('b', () => {}); });`,
  );
  tree.script('browser/b', `test('c', { skip: 'no screen' }, () => {}); test('d', () => oops());`);

  const { status, stdout, summary } = tree.runTests();
  assert.equal(summary, '3 passed, 2 failed, 2 skipped');
  assert.equal(status, 1);
  assert.match(stdout, /oops is not defined/);
  assert.match(stdout, /no screen/);
});

test('arguments choose files, and one that matches nothing is an error', (t) => {
  const tree = new Tree(t);
  tree.script('system/good', `test('a', () => {});`);
  tree.script('system/bad', `test('b', () => oops());`);

  const chosen = tree.runTests('good');
  assert.deepEqual([chosen.status, chosen.summary], [0, '1 passed, 0 failed, 0 skipped']);
  const misspelt = tree.runTests('good', 'goood');
  assert.equal(misspelt.status, 1);
  assert.match(misspelt.stderr, /goood/);
});

test('a run of no tests fails', (t) => {
  const { status, summary } = new Tree(t).runTests();
  assert.deepEqual([status, summary], [1, '0 passed, 0 failed, 0 skipped']);
});

test('a file that crashes, does not parse or holds no test is a failure', (t) => {
  const tree = new Tree(t);
  tree.compile('build/unit/crash_test', 'int main(void) { __builtin_trap(); }');
  tree.script('system/syntax', 'test(');
  tree.script('system/empty', '');
  assert.equal(tree.runTests().summary, '0 passed, 3 failed, 0 skipped');
});

const PLANTED_BUGS = [
  ['heap-buffer-overflow', 'char *volatile bytes = malloc(1); return bytes[argc];'],
  ['signed-integer-overflow', 'volatile int most = 0x7fffffff; return most + argc;'],
  ['leaked', 'for (int i = 0; i < 9; i++) { void *volatile lost = malloc(9); }'],
];

for (const [finding, statements] of PLANTED_BUGS) {
  test(`"${finding}" fails the run, from a process that no test listens to`, (t) => {
    const tree = new Tree(t);
    const source = `#include <stdlib.h>\nint main(int argc, char **argv) { ${statements} }`;
    const sanitizers = ['-fsanitize=address,undefined', '-fno-sanitize=object-size'];
    const buggy = tree.compile('buggy', source, ...sanitizers);
    tree.script(
      'system/deaf',
      `import { spawnSync } from 'node:child_process';
       test('a', () => void spawnSync(${JSON.stringify(buggy)}, { stdio: 'ignore' }));`,
    );

    const { status, stdout, summary } = tree.runTests();
    assert.deepEqual([status, summary], [1, '1 passed, 1 failed, 0 skipped']);
    assert.match(stdout, new RegExp(finding));
  });
}
