// Jobs on another host whose connection is cut, or whose daemon is killed, at random moments.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';

import { cutConnection } from '../ssh/processes.js';
import { Site } from '../ssh/site.js';
import { twice } from '../support/benchmarks.js';
import { query } from '../support/database.js';
import { gitIn, printing } from '../support/programs.js';

const MISHAPS = Number(process.env.KILLS ?? 100);
const SEED = process.env.SEED ?? '1';
const TABLES = [
  'jobs',
  'runs',
  'results',
  'checkpoints',
  'regressions',
  'messages',
  // The log keeps the prediction of an interrupted attempt, which does not count.
  "attempts WHERE outcome IS NOT 'interrupted'",
];

let draws = 0;
const random = () =>
  createHash('sha256').update(`${SEED} ${draws++}`).digest().readUInt32BE() / 2 ** 32;

/** Each kind queues a job whose sources are new, and answers it with a test of its result. */
async function prepareKinds(site, device) {
  const { box } = site;
  const post = (path, body) => site.daemon.post(path, { device, ...body });
  let serial = 0;
  const script = (time) => `sleep 600 >/dev/null 2>&1 & # ${serial++}\n${printing({ v: time })}\n`;
  const source = (time) => ({ files: { 'run.sh': script(time) } });
  const side = (time) => ({ source: source(time), command: { run: 'sh run.sh' } });

  let best = 1e9;
  const campaign = { name: 'c', editable: ['run.sh'], max_attempts: 1000, ...side(best) };
  await site.finish(await post('campaigns', campaign));

  let level = 10;
  box.write('mishaps/warptrend.yaml', 'run: sh run.sh\n');
  const repository = join(box.dir, 'mishaps');
  const git = gitIn(repository);
  const commit = (factor) => {
    box.write('mishaps/run.sh', script((level *= factor)));
    return git.commit('change');
  };
  commit(1);
  await site.addWatch({ name: 'mishaps', repository, devices: [device] });

  return {
    command: async () => [
      await post('jobs', { kind: 'exec', project: 'commands', repeat: 3, ...side(5) }),
      ({ results }) => isDeepStrictEqual(results[0].samples, [5000, 5000, 5000]),
    ],
    async file() {
      const files = { 'twice.c': twice({ top: `// ${serial++}` }) };
      // With a history, the detector would take a change in this machine's load for a regression.
      const project = `file-${serial}`;
      return [
        await post('jobs', { project, source: { main: 'twice.c', files }, max_time: 0.05 }),
        ({ results }) => results[0].status === 'ok',
      ];
    },
    comparison: async () => [
      await post('jobs', { kind: 'compare', a: side(2), b: side(4) }),
      ({ comparisons }) => comparisons[0].ratio === 2,
    ],
    async attempt() {
      const attempt = { source: source((best *= 0.9)), message: 'faster' };
      return [
        await site.daemon.post('campaigns/c/attempts', attempt),
        (result) => result.attempt.outcome === 'improved',
      ];
    },
    async night() {
      const [, culprit] = [1, 1.1, 1].map(commit);
      return [
        await post('jobs', { kind: 'watch', watch: 'mishaps' }),
        ({ regressions }) => regressions.some(({ commit }) => commit === culprit),
      ];
    },
  };
}

/** Runs one job while `meanwhile` does its worst, and counts the rows that it adds to each table. */
async function observe(site, host, queue, meanwhile) {
  const statements = TABLES.map((table) => `SELECT count(*) FROM ${table};`).join('');
  const count = () => query(site.box, statements).split('\n').map(Number);
  const before = count();
  const [{ id }, isRight] = await queue();
  const start = performance.now();
  await meanwhile?.(id);
  const job = await site.daemon.job(id);
  const life = performance.now() - start;
  const isIdle = await host.idle(5).catch(() => false);
  const rows = count().map((after, i) => after - before[i]);
  return { job, life, isIdle, rows, isRight: job.state === 'done' && isRight(job.result) };
}

/** Each answers whether it struck the job. */
const STRIKES = {
  'cut connections': (site) => cutConnection(site.daemon.child),
  async 'daemon kills'(site, id) {
    await site.daemon.stop('SIGKILL');
    const state = query(site.box, `SELECT state FROM jobs WHERE id = ${id}`);
    await site.serve();
    return ['queued', 'running'].includes(state);
  },
};

/** A job is struck once or twice, since a third death of its daemon fails it by design. */
async function disturb(site, host, kinds, strike) {
  const tally = { strikes: 0, jobs: 0, lost: 0, duplicated: 0, survived: 0 };
  while (tally.strikes < MISHAPS) {
    const { name, queue, usual } = kinds[tally.jobs++ % kinds.length];
    const moments = Array.from({ length: random() < 0.5 ? 1 : 2 }, () => random() * usual.life);
    const { job, isRight, isIdle, rows } = await observe(site, host, queue, async (id) => {
      for (const moment of moments.slice(0, MISHAPS - tally.strikes)) {
        await sleep(moment);
        if (await strike(site, id)) tally.strikes++;
      }
    });
    const faults = {
      lost: !isRight || rows.some((count, i) => count < usual.rows[i]),
      duplicated: rows.some((count, i) => count > usual.rows[i]),
      survived: !isIdle,
    };
    for (const fault of Object.keys(faults).filter((fault) => faults[fault])) {
      tally[fault]++;
      const added = `added ${rows} rows to ${TABLES} instead of ${usual.rows}`;
      console.error(`${fault}: ${name} ${job.state} (${job.error}), and ${added}`);
      console.error(await site.log(job.id));
    }
  }
  return tally;
}

export async function* measureMishaps(sandbox, host) {
  const site = await Site.start(sandbox, [host]);
  const kinds = [];
  for (const [name, queue] of Object.entries(await prepareKinds(site, `${host.name}:cpu`))) {
    await observe(site, host, queue);
    const usual = await observe(site, host, queue);
    assert.ok(usual.isRight, `an undisturbed ${name}: ${JSON.stringify(usual.job)}`);
    kinds.push({ name, queue, usual });
  }
  for (const [name, strike] of Object.entries(STRIKES)) {
    const { strikes, jobs, lost, duplicated, survived } = await disturb(site, host, kinds, strike);
    yield {
      what: `${strikes} ${name}: jobs that lose something; store it twice; leave a process`,
      target: 'none',
      measured: `${lost}; ${duplicated}; ${survived} of ${jobs}`,
      met: lost + duplicated + survived === 0,
    };
  }
}
