// A repository in which each change is compared with the commit before it.
import assert from 'node:assert/strict';
import { join } from 'node:path';

import { gitIn } from './programs.js';

export class Commits {
  /** `entry` is the benchmark's path in the repository, and `files` are the first commit's. */
  constructor(sandbox, entry, files) {
    Object.assign(this, { sandbox, entry, device: 'cpu', files: {} });
    this.directory = join(sandbox.dir, 'repository');
    this.write(files);
    this.git = gitIn(this.directory);
    this.git.commit('first');
  }

  /** A file is its text, or `[old, new]` to replace a part of it. */
  write(files) {
    for (const [name, change] of Object.entries(files)) {
      const text = Array.isArray(change) ? this.files[name].replace(...change) : change;
      assert.notEqual(text, this.files[name], `${name} has not changed`);
      this.files[name] = text;
      this.sandbox.write(join('repository', name), text);
    }
  }

  /** Commits the change, and compares a clone of its parent with the working tree. */
  async compare(files, options = []) {
    this.write(files);
    this.git.commit('change');
    const sides = [`${this.entry}@HEAD~1`, this.entry];
    const report = await this.sandbox.json(
      ['compare', ...sides, '--device', this.device, '--max-time', '0.001', ...options],
      { cwd: this.directory },
    );
    assert.ok(report.comparisons, report.stdout + report.stderr);
    return report;
  }

  async assertIdentical(files, isIdentical = true) {
    const report = await this.compare(files, ['--skip-identical']);
    const what = `${JSON.stringify(files)}\n${report.stderr}`;
    assert.equal(report.identical_code, isIdentical, what);
    assert.equal(report.rounds === 0, isIdentical, what);
    return report;
  }

  assertDifferent(files) {
    return this.assertIdentical(files, false);
  }

  /** Each variant's `code` after the change. */
  async codes(files) {
    const { comparisons } = await this.compare(files);
    return Object.fromEntries(comparisons.map(({ variant, code }) => [variant, code]));
  }
}
