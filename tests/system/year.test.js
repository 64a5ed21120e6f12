// A few of the simulated years that `make proof` runs by the thousand.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { test } from 'node:test';
import { promisify } from 'node:util';

import { build } from '../support/harness.js';

test('no slowdown is lost, no innocent commit is blamed, and nothing is sent twice', async () => {
  const { stdout, stderr } = await promisify(execFile)(join(build, 'year'), ['1', '4']);
  const { lost, innocent, repeated, hidden, ...happenings } = JSON.parse(stdout);
  assert.deepEqual({ lost, innocent, repeated }, { lost: 0, innocent: 0, repeated: 0 }, stderr);
  assert.ok(hidden < happenings.slowdowns / 10, 'too many slowdowns are excused');
  for (const [what, count] of Object.entries(happenings)) assert.ok(count > 0, `no ${what}`);
});
