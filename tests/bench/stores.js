// Stores of a million and of ten million points, and a quick way to ask their daemons.
import { execFile } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { Agent, request } from 'node:http';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';

import { build, eventually } from '../support/harness.js';

const agent = new Agent({ keepAlive: true });

/** Runs tests/bench/store.c on a sandbox's data, and answers the number that it prints. */
export async function yardstick(sandbox, action, series) {
  const words = [action, sandbox.data, `${series}`];
  return Number((await promisify(execFile)(join(build, 'bench/store'), words)).stdout);
}

/** Gives the sandbox that many series of 1,000 points. `STORES=DIR` keeps them for the next time. */
export async function fill(sandbox, series) {
  sandbox.data = join(process.env.STORES ?? sandbox.dir, `${series}`);
  sandbox.env.WARPTREND_DATA = sandbox.data;
  if (!existsSync(sandbox.data)) await yardstick(sandbox, 'fill', series);
}

/** Answers the milliseconds that it took. `body` may be a stream. */
export function ask(daemon, path, body) {
  const start = performance.now();
  const headers = { authorization: `Bearer ${daemon.token}` };
  return new Promise((resolve, reject) => {
    const options = { agent, headers, method: body ? 'POST' : 'GET' };
    const sending = request(`${daemon.url}/api/v1/${path}`, options, (reply) => {
      if (reply.statusCode >= 300) reject(new Error(`${path}: ${reply.statusCode}`));
      reply.on('end', () => resolve(performance.now() - start)).resume();
    }).on('error', reject);
    if (body?.pipe) body.pipe(sending);
    else sending.end(body);
  });
}

export function peakMiB(daemon) {
  const status = readFileSync(`/proc/${daemon.child.pid}/status`, 'utf8');
  return Math.round(Number(status.match(/VmHWM:\s*(\d+)/)[1]) / 1024);
}

/** Waits until the detector has seen every result. */
export function examined(daemon) {
  const isDone = async () => {
    await sleep(100);
    return /^warptrend_results_unexamined 0$/m.test(await daemon.get('/metrics'));
  };
  return eventually(isDone, 'the detector', 900);
}
