// The detector's speed, and how many false messages quiet series would send.
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';

import { build } from '../support/harness.js';

export async function* measureDetector() {
  const { stdout } = await promisify(execFile)(join(build, 'bench/detector'));
  const { usual, longest, series, messages } = JSON.parse(stdout);
  yield {
    what: 'time for 1,000 points',
    target: 'at most 5 ms',
    measured: `${usual.toFixed(2)} ms; ${(longest / usual).toFixed(2)} times that in a series of 100,000`,
    met: Math.max(usual, longest) <= 5,
  };
  yield {
    what: `false messages from ${series} quiet series in 30 nights`,
    target: 'at most 1',
    measured: messages,
    met: messages <= 1,
  };
}
