// Executors' devices, and a regression that shows on several.
import assert from 'node:assert/strict';
import { chmodSync } from 'node:fs';
import { delimiter, dirname } from 'node:path';
import { Dashboard, PHONE } from '../support/browser.js';
import { eventually, Sandbox } from '../support/harness.js';
import { dashboardTest, MARKUP, nights, timed } from './fixtures.js';

const CLUSTER = 'a-long-name-for-the-h100-nodes';
const CONFIG = `executors:
  - {name: lab, type: ssh, host: gpu7.example.invalid}
  - {name: ${CLUSTER}, type: slurm, gres: "gpu:1"}
`;

/** A daemon whose engines' programs only fail. */
async function serveExecutors(t) {
  const sandbox = new Sandbox(t);
  const scripts = ['ssh', 'sbatch', 'squeue', 'scancel', 'srun', 'scontrol'].map((name) =>
    sandbox.write(
      `bin/${name}`,
      `#!/bin/sh\necho '${name}: no route to ${MARKUP}' >&2\nexit 255\n`,
    ),
  );
  for (const script of scripts) chmodSync(script, 0o755);
  const env = { PATH: dirname(scripts[0]) + delimiter + process.env.PATH };
  return {
    sandbox,
    daemon: await sandbox.serve(['--config', sandbox.write('site.yaml', CONFIG)], { env }),
  };
}

dashboardTest("executors' devices are listed, and can be chosen", {}, async (_, { browser, t }) => {
  const { sandbox, daemon } = await serveExecutors(t);
  const devices = ['lab:0', `${CLUSTER}:gpu`];
  await daemon.post('watches', { name: 'w', repository: sandbox.dir, devices });
  await eventually(
    async () => (await daemon.get('watches/w')).wanted_devices.length === 2,
    'the plan',
  );
  const jobsOn = async (device) =>
    (await daemon.get('jobs')).items.filter((job) => job.device === device);

  await Dashboard.visit(browser, daemon.url, { viewport: PHONE }, async (dashboard) => {
    await dashboard.open('#/');
    const rows = await dashboard.card('Devices').getByRole('listitem').allInnerTexts();
    assert.equal(rows.length, 4);
    assert.match(rows[1], /lab:cpu.*no route to <img.*Unreachable/s);
    assert.match(rows[3], new RegExp(`A GPU from Slurm\\s+${CLUSTER}:gpu`));
    assert.doesNotMatch(rows.join(), /null|undefined/);
    await dashboard.card('Last night').getByText(devices[1]).waitFor();
    await dashboard.assertPresentable();

    await dashboard.open('#/jobs');
    await dashboard.signIn(daemon.token);
    await dashboard.assertPresentable();
    await dashboard.click('Run w now');
    for (const device of devices) {
      await eventually(async () => (await jobsOn(device)).length === 2, `a night on ${device}`);
    }
    await dashboard.page.getByLabel('Benchmark', { exact: true }).fill('sum');
    await dashboard.page.getByLabel('Device', { exact: true }).selectOption('lab:cpu');
    await dashboard.press('button', 'Run');
    await dashboard.page.getByText('run on lab:cpu').waitFor();
  });
});

const onDevice = (device, slow) =>
  nights(20, (ago) => [timed('sum', ago < 5 ? slow : 100)], { device });
const runs = [...onDevice('L4', 100), ...onDevice('A100', 120), ...onDevice('H100', 150)];

dashboardTest('a regression says where it shows', { runs }, async (dashboard, { daemon }) => {
  const { id } = await eventually(async () => {
    const [regression] = (await daemon.get('regressions')).items;
    const cases = regression ? (await daemon.get(`regressions/${regression.id}`)).cases : [];
    return cases.filter(({ certain }) => certain).length === 2 && regression;
  }, 'both devices');
  await dashboard.open('#/regressions');
  const row = await dashboard.page.locator('li.regression').innerText();
  assert.match(row, /H100 and 1 other device/);
  assert.doesNotMatch(row, /other case/);

  await dashboard.open(`#/regressions/${id}`);
  const verdict = await dashboard.card('Verdict').innerText();
  assert.match(verdict, /It shows on H100 \(50.0% slower\), A100 \(20.0% slower\)\./);
  assert.match(verdict, /It does not show on L4 \(measured at night-1\)\./);
  await dashboard.assertPresentable();
});
