// A daemon with an ssh executor for each of some hosts.
import assert from 'node:assert/strict';

import { eventually } from '../support/harness.js';

export class Site {
  /** `more` is added to the configuration. */
  static async start(box, hosts, more = '') {
    const executors = hosts.map(({ name }) => `  - {name: ${name}, type: ssh, host: ${name}}\n`);
    const site = new Site(box, box.write('site.yaml', `executors:\n${executors.join('')}${more}`));
    await site.serve();
    return site;
  }

  constructor(box, configuration) {
    Object.assign(this, { box, configuration });
  }

  async serve() {
    this.daemon = await this.box.serve(['--config', this.configuration]);
  }

  log(id) {
    return this.daemon.log(id);
  }

  /** Waits for a job that must succeed. */
  async finish({ id }) {
    const job = await this.daemon.job(id);
    assert.equal(job.state, 'done', job.error);
    return job;
  }

  /** Adds a watch, and waits for its first night on each of its devices. */
  async addWatch(watch) {
    const listJobs = async () => (await this.daemon.get('jobs')).items;
    const earlier = new Set((await listJobs()).map(({ id }) => id));
    await this.daemon.post('watches', { every: '365d', ...watch });
    const nights = await eventually(async () => {
      const added = (await listJobs()).filter(({ id }) => !earlier.has(id));
      return added.length === watch.devices.length && added;
    }, 'a night for each device');
    for (const night of nights) await this.finish(night);
  }

  async night(watch, device) {
    return this.finish(await this.daemon.post('jobs', { kind: 'watch', watch, device }));
  }

  /** Queues a shell script, and answers the job. */
  queueScript(script, device) {
    const source = { files: { 'run.sh': script } };
    return this.daemon.post('jobs', {
      kind: 'exec',
      device,
      source,
      command: { run: 'sh run.sh' },
    });
  }
}
