// What measuring over SSH costs, and whether several hosts work side by side.
import assert from 'node:assert/strict';
import { join } from 'node:path';

import { Network } from '../ssh/network.js';
import { Site } from '../ssh/site.js';
import { root } from '../support/harness.js';
import { gitIn, printing } from '../support/programs.js';
import { quantile } from './figures.js';
import { measureMishaps } from './mishaps.js';

const HOSTS = 8;
const PAIRS = 15;
const SLEEP_SECONDS = 10;

const median = (values) => quantile(values, 0.5);
const inSeconds = (value) => `${value.toFixed(2)} s`;

async function secondsFor(action) {
  const start = performance.now();
  await action();
  return (performance.now() - start) / 1000;
}

async function* measureOverhead(sandbox, host) {
  const runs = {
    'one case': ['sum', '--variant', 'simd', '--param', 'n=4096'],
    'all of dot.c': [join(root, 'examples/dot.c')],
  };
  for (const [name, words] of Object.entries(runs)) {
    const time = (device) =>
      secondsFor(async () => {
        const { code, stderr } = await sandbox.run(['run', ...words, '--device', device]);
        assert.equal(code, 0, stderr);
      });
    const pairs = [];
    for (let i = 0; i <= PAIRS; i++) {
      pairs.push({ local: await time('cpu'), remote: await time(`ssh://${host.name}/cpu`) });
    }
    const cached = pairs.slice(1);
    const extra = median(cached.map(({ local, remote }) => remote - local));
    yield {
      what: `A cached remote run less a local one: ${name}`,
      target: 'at most 1 s',
      measured: `${inSeconds(extra)}, on top of ${inSeconds(median(cached.map(({ local }) => local)))}`,
      met: extra <= 1,
    };
  }
}

/** The seconds that a new watch takes for its first night, and for one after a commit. */
async function timeNights(site, name, hosts) {
  const { box } = site;
  box.write(`${name}/warptrend.yaml`, 'run: sh run.sh\n');
  const repository = join(box.dir, name);
  const git = gitIn(repository);
  const commit = (text) => {
    box.write(
      `${name}/run.sh`,
      `sleep ${SLEEP_SECONDS} # ${name} ${text}\n${printing({ v: 5 })}\n`,
    );
    git.commit(text);
  };
  const devices = hosts.map((host) => `${host.name}:cpu`);
  commit('first');
  const first = await secondsFor(() => site.addWatch({ name, repository, devices }));
  commit('second');
  const nights = () => Promise.all(devices.map((device) => site.night(name, device)));
  return { first, second: await secondsFor(nights) };
}

async function* measureNights(sandbox, hosts) {
  const site = await Site.start(sandbox, hosts);
  const alone = await timeNights(site, 'alone', hosts.slice(0, 1));
  const together = await timeNights(site, 'together', hosts);
  await site.daemon.stop();
  for (const night of ['first', 'second']) {
    const [one, all] = [alone[night], together[night]];
    yield {
      what: `${hosts.length} executors ÷ one for its share: the ${night} night`,
      target: 'at most 1.3',
      measured: `${(all / one).toFixed(2)}, or ${inSeconds(all)} against ${inSeconds(one)}`,
      met: all / one <= 1.3,
    };
  }
}

export async function* measureExecutors(sandbox) {
  const network = await Network.start(null, sandbox);
  try {
    for (let i = 1; i <= HOSTS; i++) await network.add(`host${i}`);
    const { hosts } = network;
    yield* measureOverhead(sandbox, hosts[0]);
    yield* measureNights(sandbox, hosts);
    yield* measureMishaps(sandbox, hosts[0]);
  } finally {
    await network.close();
  }
}
