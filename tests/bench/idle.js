// What the daemon costs while it waits, once it has served pages and run a job.
import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

const MOST_RESIDENT_MIB = 20;
const WATCHED_SECONDS = 10;

// Node keeps a connection for 4 s after its last request, and closing it wakes the daemon.
const SETTLING_SECONDS = 6;

function readNumber(path, field) {
  return Number(readFileSync(path, 'utf8').match(new RegExp(`^${field}:\\s*(\\d+)`, 'm'))[1]);
}

/** A thread that wakes must be switched out again, so this counts wake-ups, by thread. */
function contextSwitches(pid) {
  const switchesOf = (thread) => {
    const status = `/proc/${pid}/task/${thread}/status`;
    const voluntary = readNumber(status, 'voluntary_ctxt_switches');
    return voluntary + readNumber(status, 'nonvoluntary_ctxt_switches');
  };
  return new Map(readdirSync(`/proc/${pid}/task`).map((thread) => [thread, switchesOf(thread)]));
}

function countWakeUps(before, after) {
  const endedThreads = [...before.keys()].filter((thread) => !after.has(thread));
  let wakeUps = endedThreads.length;
  for (const [thread, switches] of after) wakeUps += switches - (before.get(thread) ?? 0);
  return wakeUps;
}

async function work(daemon) {
  const queued = await daemon.post('jobs', { benchmark: 'sum', device: 'cpu' });
  const job = await daemon.job(queued.id);
  if (job.state !== 'done') throw new Error(`the job ended as ${job.state}: ${job.error}`);
  for (const path of ['/', 'overview', 'series', `runs/${job.result.run}`]) await daemon.get(path);
}

export async function* measureIdleDaemon(sandbox) {
  const daemon = await sandbox.serve();
  const { pid } = daemon.child;
  await work(daemon);
  await sleep(SETTLING_SECONDS * 1000);

  const before = contextSwitches(pid);
  await sleep(WATCHED_SECONDS * 1000);
  const wakeUps = countWakeUps(before, contextSwitches(pid));
  const mib = (field) => readNumber(`/proc/${pid}/status`, field) / 1024;

  yield {
    what: 'resident memory',
    target: `under ${MOST_RESIDENT_MIB} MiB`,
    measured: `${mib('VmRSS').toFixed(1)} MiB, of which ${mib('RssFile').toFixed(1)} is mapped files`,
    met: mib('VmRSS') < MOST_RESIDENT_MIB,
  };
  yield {
    what: `wake-ups in ${WATCHED_SECONDS} s`,
    target: 'none',
    measured: `${wakeUps}, over ${before.size} threads`,
    met: wakeUps === 0,
  };
}
