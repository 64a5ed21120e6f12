// Looks into a data directory's database, and gets in its way.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';

const path = (box) => join(box.data, 'warptrend.db');

/** What the statements print. It waits that many milliseconds for a writer, and then throws. */
export function query(box, statements, patience = 30000) {
  const options = { input: statements, encoding: 'utf8', stdio: 'pipe' };
  const words = ['-bail', '-cmd', `.timeout ${patience}`, path(box)];
  return execFileSync('sqlite3', words, options).trim();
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
