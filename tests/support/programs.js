// Commands whose results are what a file says, so that a test knows every verdict in advance.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';

/** A shell command that prints these microseconds, by variant, with four decimals. */
export function printing(times) {
  return Object.entries(times)
    .map(([variant, time]) => {
      const value = time.toFixed(4);
      return `echo '{"benchmark":"work","variant":"${variant}","unit":"us","value":${value}}'`;
    })
    .join('\n');
}

/** A directory `project` whose editable `src/work.sh` gives both its answer and its times. */
export class Project {
  constructor(sandbox) {
    this.sandbox = sandbox;
    this.options = { cwd: `${sandbox.dir}/project` };
    sandbox.write(
      'project/warptrend.yaml',
      'name: work\nbuild: sh -n src/work.sh\ntest: sh check.sh\nrun: sh src/work.sh\n',
    );
    sandbox.write('project/check.sh', 'sh src/work.sh | grep -x "answer 42"\n');
    this.edit({ only: 100 });
  }

  edit(times, { answer = 42, more = '' } = {}) {
    const text = `echo answer ${answer}\n${printing(times)}\n${more}\n`;
    return this.sandbox.write('project/src/work.sh', text);
  }

  /** Runs `warptrend opt ...` there, with `--json`. */
  opt(...args) {
    return this.sandbox.json(['opt', ...args], this.options);
  }

  async start(...args) {
    const started = await this.opt('start', '--edit', 'src', ...args);
    assert.equal(started.code, 0, started.stderr);
    return started;
  }

  /** Edits and tries. Answers the exit code and the outcome: "0 improved". */
  async attempt(times, edit = {}, ...args) {
    this.edit(times, edit);
    this.last = await this.opt('try', '-m', JSON.stringify(times), ...args);
    return `${this.last.code} ${this.last.outcome ?? this.last.error}`;
  }
}

/** A repository in the sandbox. Answers a function that runs git there. */
export function gitIn(directory) {
  const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.invalid'];
  const git = (...args) =>
    execFileSync('git', [...identity, ...args], { cwd: directory, encoding: 'utf8' }).trim();
  git('init', '-q', '-b', 'main');
  git.commit = (message) => {
    git('add', '-A');
    git('commit', '-q', '--allow-empty', '-m', message);
    return git('rev-parse', 'HEAD');
  };
  // A commit a day up to yesterday, each with the files that `filesOf` its number gives.
  git.history = (count, filesOf) => {
    const data = (text) => `data ${Buffer.byteLength(text)}\n${text}\n`;
    const commits = Array.from({ length: count }, (_, i) => {
      const time = Math.floor(Date.now() / 1000) - (count - i) * 86400;
      const files = Object.entries(filesOf(i)).map(
        ([name, text]) => `M 644 inline ${name}\n${data(text)}`,
      );
      const committer = `committer Test <test@example.invalid> ${time} +0000`;
      return `commit refs/heads/main\n${committer}\n${data(`Commit ${i}`)}${files.join('')}`;
    });
    execFileSync('git', ['fast-import', '--quiet'], { cwd: directory, input: commits.join('') });
    git('reset', '-q', '--hard');
    return git('rev-list', '--reverse', 'main').split('\n');
  };
  return git;
}
