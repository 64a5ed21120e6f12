// What a `kubernetes` executor does without a cluster. tests/kubernetes has the rest.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { Sandbox } from '../support/harness.js';

const configuration = (settings) => `executors:\n  - {name: k, type: kubernetes, ${settings}}\n`;

test('a mistake in a Kubernetes executor stops the daemon, and is placed', async (t) => {
  const box = new Sandbox(t);
  const mistakes = {
    'namespace: n': /executors\[0\]\.type: .*needs `image`/,
    'image: i, host: h': /host: it does not go with the type kubernetes/,
    'image: i, deadline: soon': /line 2: executors\[0\]\.deadline: "soon" is not an interval/,
    'image: i, node_selector: {zone: [a, b]}': /node_selector\.zone: expected one value/,
    'image: i, limits: {cpu: [1]}': /limits\.cpu: expected one value/,
    'image: i, tolerations: [{operator: Is}]': /operator: .*Equal, Exists/,
  };
  for (const [settings, pattern] of Object.entries(mistakes)) {
    const config = box.write('site.yaml', configuration(settings));
    const { code, stderr } = await box.run(['serve', '--config', config]);
    assert.match(stderr, pattern);
    assert.equal(code, 2);
  }
});

test('with no GPU resource it offers only a CPU', async (t) => {
  // A kubectl that reaches nothing, whatever cluster this machine is set up for.
  const box = new Sandbox(t);
  box.write('bin/kubectl', '#!/bin/sh\necho no cluster here >&2\nexit 1\n', { mode: 0o755 });
  box.env.PATH = `${box.dir}/bin:${box.env.PATH}`;
  const config = box.write('site.yaml', configuration('image: i, gpu_resource: none'));
  const daemon = await box.serve(['--config', config]);
  const offered = (await daemon.get('devices')).items.filter(({ executor }) => executor === 'k');
  assert.deepEqual(
    offered.map(({ id }) => id),
    ['k:cpu'],
  );

  const { id } = await daemon.post('jobs', { benchmark: 'sum', device: 'k:cpu' });
  assert.match((await daemon.job(id)).error, /no cluster here/);
});
