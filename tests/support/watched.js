// A repository whose benchmark prints what its commits and its "machine" say.
import assert from 'node:assert/strict';
import { join } from 'node:path';

import { Sandbox } from './harness.js';
import { gitIn } from './programs.js';

const RUN = `
echo "$*" >> "$HOME_OF_TEST/calls"
while read -r name time; do
  case " \${*:-$name} " in *" $name "*) ;; *) continue ;; esac
  value=$((time * $(cat "$HOME_OF_TEST/machine"))).0000
  echo "{\\"benchmark\\":\\"$name\\",\\"unit\\":\\"us\\",\\"value\\":$value}"
done < built
`;

export class Watched {
  constructor(t) {
    this.sandbox = new Sandbox(t);
    this.sandbox.env.HOME_OF_TEST = this.sandbox.dir;
    this.path = join(this.sandbox.dir, 'repo');
    const manifest = 'build: sh build.sh\nrun: sh run.sh\nselect: sh run.sh {names}\n';
    this.sandbox.write('repo/warptrend.yaml', manifest);
    this.sandbox.write('repo/run.sh', RUN);
    this.git = gitIn(this.path);
    this.setMachine(10);
  }

  setMachine(factor) {
    this.sandbox.write('machine', `${factor}`);
  }

  /** Commits these microseconds, by benchmark. */
  commit(times, { subject = 'change', builds = true } = {}) {
    const lines = Object.entries(times).map((pair) => `${pair.join(' ')}\n`);
    this.sandbox.write('repo/times', lines.join(''));
    this.sandbox.write('repo/build.sh', builds ? 'cp times built\n' : 'echo no way; exit 1\n');
    return this.git.commit(subject);
  }

  async ok(...args) {
    const outcome = await this.sandbox.json(args);
    assert.equal(outcome.code, 0, outcome.stderr);
    return outcome;
  }

  async watch(...args) {
    await this.ok('watch', 'add', this.path, '--repeat', '1', ...args);
    return this.night();
  }

  night() {
    return this.ok('watch', 'run', 'repo');
  }

  /** Of every kind and state, oldest first. */
  async regressions() {
    const { items } = await this.ok('regressions', '--all', '--kind', 'all');
    return items.reverse();
  }

  async summary() {
    return (await this.regressions()).map(({ kind, state }) => `${kind} ${state}`);
  }
}
