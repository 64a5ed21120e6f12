// The devices whose age a watch reports, as its definition and the machine's cards change.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { isDeepStrictEqual } from 'node:util';

import { GPU_UUIDS, GpuSandbox } from '../support/gpu.js';
import { eventually, needsToolkit } from '../support/harness.js';
import { Watched } from '../support/watched.js';

const [FIRST, SECOND] = GPU_UUIDS;
const onGpus = { skip: needsToolkit };

function setUp(t) {
  const repo = new Watched(t);
  repo.commit({ a: 1 });
  const box = new GpuSandbox(t, { HOME_OF_TEST: repo.sandbox.dir });
  let daemon;
  return {
    /** Starts the daemon anew, on a machine with those cards. */
    async boot(cards) {
      await daemon?.stop();
      daemon = await box.serve([], { env: { CUDA_VISIBLE_DEVICES: cards } });
      return daemon;
    },
    watch: (...devices) =>
      daemon.post('watches', { name: 'w', repository: repo.path, repeat: 1, devices }),
    async night(device) {
      return daemon.job((await daemon.post('jobs', { kind: 'watch', watch: 'w', device })).id);
    },
    /** Waits until the metric has just these devices: true for an age, false for +Inf. */
    async ages(expected) {
      const line = /^warptrend_watch_last_good_age_seconds\{watch="w",device="(.*)"\} (.*)$/gm;
      await eventually(async () => {
        const lines = [...(await daemon.get('/metrics')).matchAll(line)];
        const found = lines.map(([, device, age]) => [device, age !== '+Inf']);
        const { jobs } = await daemon.get('overview');
        const isIdle = jobs.queued + jobs.running === 0;
        return isIdle && isDeepStrictEqual(found.sort(), Object.entries(expected).sort());
      }, JSON.stringify(expected));
    },
  };
}

test('a device that is dropped goes, and one that is absent is late', async (t) => {
  const { boot, watch, ages } = setUp(t);
  const daemon = await boot('');
  await watch('cpu');
  await ages({ cpu: true });
  await watch('cpu', 'GPU-"absent"');
  await ages({ cpu: true, 'GPU-\\"absent\\"': false });
  await watch('gpu');
  await ages({ gpu: false });
  assert.equal((await daemon.get('watches/w')).states[0].wanted, false);
  await daemon.post('watches/w/remove');
  await ages({});
});

test('a vanished card ages until the watch is run on another', onGpus, async (t) => {
  const { boot, watch, night, ages } = setUp(t);
  await boot('0');
  await watch();
  await ages({ [FIRST]: true });

  const daemon = await boot('1');
  await night('cpu');
  await ages({ [FIRST]: true });
  await night('0');
  await ages({ [SECOND]: true });
  assert.equal((await night()).device, SECOND);
  assert.deepEqual((await daemon.get('watches/w')).wanted_devices, [SECOND]);
});

test('under `all`, a vanished card ages until a new one turns up', onGpus, async (t) => {
  const { boot, watch, night, ages } = setUp(t);
  await boot('0');
  await watch('all');
  await ages({ cpu: true, [FIRST]: true });
  await boot('');
  await night('cpu');
  await ages({ cpu: true, [FIRST]: true });
  await boot('1');
  await ages({ cpu: true, [SECOND]: true });
});
