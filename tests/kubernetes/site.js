// A daemon with Kubernetes executors, and jobs that stay in their pods until they are let go.
import { randomUUID } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

import { eventually, Sandbox } from '../support/harness.js';
import { printing } from '../support/programs.js';
import { IMAGE } from './image.js';
import { MARKS } from './node.js';

/** A command whose one result is that many microseconds. */
export const taking = (time, first = '') => ({
  source: { files: { 'run.sh': `${first}\n${printing({ v: time })}` } },
  command: { run: 'sh run.sh' },
});

/** A preference of the user's that would leave every pod in place. */
const KUBERC = `apiVersion: kubectl.config.k8s.io/v1beta1
kind: Preference
defaults: [{command: delete, options: [{name: interactive, default: "true"}]}]
`;

class Job {
  constructor(site, id, mark) {
    Object.assign(this, { site, id, mark });
  }

  log() {
    return this.site.daemon.log(this.id);
  }

  logs(pattern) {
    return eventually(async () => pattern.test(await this.log()), `${pattern} in the log`);
  }

  /** The names of all the pods that it has had. */
  async pods() {
    return [...(await this.log()).matchAll(/submitted as Kubernetes pod (\S+)/g)].map((m) => m[1]);
  }

  pod() {
    return eventually(async () => (await this.pods()).at(-1), 'its pod');
  }

  starts() {
    const path = `${this.mark}.started`;
    return existsSync(path) ? readFileSync(path, 'utf8').split('\n').length - 1 : 0;
  }

  started(times = 1) {
    return eventually(() => this.starts() >= times, `start ${times} of job ${this.id}`);
  }

  release() {
    writeFileSync(`${this.mark}.go`, '');
  }

  /** Waits for its end, and then for its pods to be gone. */
  async end() {
    const job = await this.site.daemon.job(this.id);
    await this.site.cluster.gone(await this.pods());
    return job;
  }
}

class Site {
  async restart() {
    this.daemon = await this.box.serve(['--config', this.config]);
  }

  job(id) {
    return new Job(this, id);
  }

  async post(path, body) {
    return this.job((await this.daemon.post(path, body)).id);
  }

  /** Queues a job that runs until its `release`. */
  async hold(device = 'cloud:cpu') {
    const mark = join(MARKS, randomUUID());
    const wait = `echo >> ${mark}.started; until [ -e ${mark}.go ]; do sleep 0.1; done`;
    const { id } = await this.daemon.post('jobs', { kind: 'exec', device, ...taking(5, wait) });
    return new Job(this, id, mark);
  }
}

/** Its executor is `cloud`, with those settings. */
export async function startSite(t, cluster, settings = {}) {
  const box = new Sandbox(t);
  box.env.HOME = box.dir;
  box.write('.kube/kuberc', KUBERC);
  const executor = {
    name: 'cloud',
    type: 'kubernetes',
    namespace: 'warptrend',
    image: IMAGE,
    options: ['--kubeconfig', cluster.kubeconfig],
    ...settings,
  };
  const config = box.write('site.yaml', JSON.stringify({ executors: [executor] }));
  const site = Object.assign(new Site(), { box, cluster, config });
  await site.restart();
  return site;
}
