// A command that runs on a host until the test lets it finish.
import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

import { eventually } from '../support/harness.js';
import { printing } from '../support/programs.js';

const STRAY = 'sleep 86400';

export class Held {
  /** Each start also leaves a process in a session of its own. The result is 5 µs. */
  constructor(host, name) {
    this.host = host;
    this.name = name;
    this.log = join(host.home, `${name}.started`);
    this.script = `setsid ${STRAY} >/dev/null 2>&1 &
echo >> ${this.log}
until [ -e ${host.home}/${name}.go ]; do sleep 0.05; done
${printing({ v: 5 })}
`;
  }

  /** Makes it a directory that `warptrend run` takes, and answers its path. */
  writeTo(box) {
    box.write(`${this.name}/warptrend.yaml`, 'run: sh run.sh\n');
    return dirname(box.write(`${this.name}/run.sh`, this.script));
  }

  starts() {
    return existsSync(this.log) ? readFileSync(this.log).length : 0;
  }

  /** The ids of those processes. */
  survivors() {
    const strays = this.host.processes().filter(({ command }) => command === STRAY);
    return strays.map(({ pid }) => pid);
  }

  started(times = 1) {
    const hasStarted = () => this.starts() >= times && this.survivors().length > 0;
    return eventually(hasStarted, `start ${times} of ${this.name}`);
  }

  release() {
    this.host.box.write(`${this.name}.go`, '');
  }
}
