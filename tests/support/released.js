// The project of fixtures/version-7.sql. Its commits have fixed dates, and so the same ids each time.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';

/** Prints a time in "sec" and a rate in "MB/s", which version 7 stored as they were spelt. */
export const script = (seconds, rate) =>
  `echo '{"benchmark": "load", "unit": "sec", "value": ${seconds.toFixed(6)}}'
echo '{"benchmark": "copy", "unit": "MB/s", "value": ${rate.toFixed(4)}, "higher_is_better": true}'
`;

/** Makes the repository `repo` in a sandbox, and answers a function that commits to it. */
export function repositoryIn(box) {
  box.write('repo/warptrend.yaml', 'run: sh run.sh\n');
  let day = 0;
  const git = (...args) => {
    const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1' };
    for (const who of ['AUTHOR', 'COMMITTER']) {
      env[`GIT_${who}_NAME`] = 'Test';
      env[`GIT_${who}_EMAIL`] = 'test@example.invalid';
      env[`GIT_${who}_DATE`] = `2025-01-${10 + day}T00:00:00Z`;
    }
    return execFileSync('git', args, { cwd: join(box.dir, 'repo'), env, encoding: 'utf8' }).trim();
  };
  git('init', '-q', '-b', 'main');
  return (seconds, rate) => {
    day++;
    box.write('repo/run.sh', script(seconds, rate));
    git('add', '-A');
    git('commit', '-q', '--allow-empty', '-m', `day ${day}`);
    return git('rev-parse', 'HEAD');
  };
}

/** A file that was imported before the upgrade. */
export const HISTORY = 'name,n,value,unit,date\nfill,8,3,MB/s,2025-01-02\nfill,8,2,ms,2025-01-03\n';
