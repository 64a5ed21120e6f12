// A daemon that uses the cluster, and jobs that run until they are told to end.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

import { eventually } from '../support/harness.js';
import { printing } from '../support/programs.js';

/** One executor of a configuration, whose jobs go to one node. */
export const executor = (name, constraint, more = '') =>
  `{name: ${name}, type: slurm, partition: bench, time: "10", constraint: ${constraint}${more}}`;

export class Site {
  static async start(cluster, box, configuration, options) {
    const site = new Site();
    Object.assign(site, { cluster, box, home: cluster.admit(box, options) });
    site.config = box.write('site.yaml', `${configuration}\n`);
    await site.restart();
    return site;
  }

  async restart() {
    this.daemon = await this.box.serve(['--config', this.config]);
  }

  log(id) {
    return this.daemon.log(id);
  }

  /** The Slurm ids that a job has had. */
  async allocations(id) {
    return [...(await this.log(id)).matchAll(/Slurm job (\d+)/g)].map(([, number]) => number);
  }

  show(allocation) {
    return this.cluster.slurm('scontrol', 'show', 'job', allocation);
  }

  released(allocation) {
    return eventually(() => /JobState=CANCELLED/.test(this.show(allocation)), 'scancel');
  }

  async finish(path, body) {
    return this.daemon.job((await this.daemon.post(path, body)).id);
  }

  /** Queues a job that runs until it is released. */
  async hold(name, device) {
    const [started, go] = ['started', 'go'].map((mark) => join(this.home, `${name}.${mark}`));
    const script = `echo $$ >> ${started}; until [ -e ${go} ]; do sleep 0.05; done`;
    const source = { files: { 'run.sh': `${script}\n${printing({ v: 5 })}` } };
    const command = { run: '. ./run.sh' };
    const { id } = await this.daemon.post('jobs', { kind: 'exec', source, command, device });
    const starts = () =>
      existsSync(started) ? readFileSync(started, 'utf8').split('\n').slice(0, -1) : [];
    return {
      id,
      starts,
      started: (times = 1) => eventually(() => starts().length >= times, `${name} to start`),
      release: () => writeFileSync(go, ''),
      allocation: () => eventually(async () => (await this.allocations(id)).at(-1), 'its Slurm id'),
      logged: (pattern) => eventually(async () => pattern.test(await this.log(id)), `${pattern}`),
      end: () => this.daemon.job(id),
    };
  }
}
