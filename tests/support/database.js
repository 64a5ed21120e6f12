// Looks into a data directory's database, and gets in its way.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';

const path = (box) => join(box.data, 'warptrend.db');

/** What the statements print. It throws at once if they must wait for a writer. */
export function query(box, statements) {
  const options = { input: statements, encoding: 'utf8', stdio: 'pipe' };
  return execFileSync('sqlite3', ['-bail', path(box)], options).trim();
}

/** Takes the write lock, and answers a function that gives it back. */
export async function holdWriteLock(t, box) {
  const holder = spawn('sqlite3', ['-bail', path(box)]);
  t.after(() => holder.kill());
  holder.stdin.write(".timeout 20000\nBEGIN IMMEDIATE;\nSELECT 'held';\n");
  await once(holder.stdout, 'data');
  return () => {
    holder.stdin.end();
    return once(holder, 'close');
  };
}
