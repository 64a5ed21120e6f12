// The processes that a test has started, directly or not.
import { readdirSync, readFileSync } from 'node:fs';

/** Null for one that has ended. */
function describe(pid) {
  try {
    const [, state, parent] = readFileSync(`/proc/${pid}/stat`, 'utf8').match(/.*\) (.) (\d+)/s);
    const command = readFileSync(`/proc/${pid}/cmdline`, 'utf8').replaceAll('\0', ' ').trim();
    return state === 'Z' ? null : { pid, parent: Number(parent), command };
  } catch (error) {
    if (['ENOENT', 'ESRCH'].includes(error.code)) return null;
    throw error;
  }
}

/** Each as `{pid, command}`, a parent before its children. */
export function descendantsOf(ancestor) {
  const all = readdirSync('/proc').map(Number).filter(Boolean).map(describe).filter(Boolean);
  const below = (pid) =>
    all.filter(({ parent }) => parent === pid).flatMap((child) => [child, ...below(child.pid)]);
  return below(ancestor);
}

/** Signals the first of them whose command matches, and answers whether there was one. */
export function killDescendant(ancestor, pattern, signal = 'SIGKILL') {
  const victim = descendantsOf(ancestor).find(({ command }) => pattern.test(command));
  try {
    return victim !== undefined && process.kill(victim.pid, signal);
  } catch (error) {
    if (error.code === 'ESRCH') return false;
    throw error;
  }
}

/** Kills the ssh of a warptrend process, or sends it another signal. */
export const cutConnection = (child, signal) => killDescendant(child.pid, /^\S*\/ssh -F /, signal);
