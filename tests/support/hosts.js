// Other hosts than this one: a kernel that lacks something, and a user who is not root.
import { spawnSync } from 'node:child_process';
import { chmodSync, cpSync } from 'node:fs';
import { join } from 'node:path';

import { build } from './harness.js';

export const NOBODY = 65534;
export const needsRoot = process.getuid() !== 0 && 'needs root';

/** From now on the sandbox starts warptrend through these words of shell. */
export function startThrough(box, words) {
  const script = `#!/bin/sh\nexec ${words} '${box.program}' "$@"\n`;
  box.wrappers = (box.wrappers ?? 0) + 1;
  box.program = box.write(`wrappers/${box.wrappers}`, script, { mode: 0o755 });
}

/** `features` is 'namespaces', 'landlock', or both with a comma: a kernel that cannot confine. */
export function takeAway(box, features) {
  startThrough(box, `'${join(build, 'without')}' ${features}`);
}

/** Another user may not be able to reach the checkout. Call it before any wrapper. */
export function installForAll(box) {
  chmodSync(box.dir, 0o777);
  const names = ['warptrend', 'warptrend-worker', 'libwarptrend-probe.so', 'include', 'suite'];
  for (const name of names)
    cpSync(join(build, name), join(box.dir, 'installed', name), { recursive: true });
  box.program = join(box.dir, 'installed/warptrend');
  Object.assign(box.env, { PATH: '/usr/bin:/bin', CC: 'cc', HOME: box.dir });
}

export function runAsNobody(box) {
  installForAll(box);
  startThrough(box, `setpriv --reuid ${NOBODY} --regid ${NOBODY} --clear-groups`);
}

/** Gives that user what the test has written so far. */
export function handOver(box) {
  spawnSync('chown', ['-R', `${NOBODY}:${NOBODY}`, box.dir]);
}
