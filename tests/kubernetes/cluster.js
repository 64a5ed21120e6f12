// etcd, the control plane, containerd and a kubelet, in the namespaces that `isolate` makes.
import { execFile, spawn } from 'node:child_process';
import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, openSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';

import { eventually, root, Sandbox } from '../support/harness.js';
import { writeImage } from './image.js';
import { NODE, RUNTIME_SOCKET, writeContainerdConfig, writeKubeletConfig } from './node.js';

const ALONE = { 'leader-elect': false, 'secure-port': 0 };

const execute = promisify(execFile);
const flags = (values) => Object.entries(values).map(([name, value]) => `--${name}=${value}`);
const ctr = (...words) =>
  execute('ctr', [...flags({ address: RUNTIME_SOCKET, namespace: 'k8s.io' }), ...words]);

class Cluster {
  constructor() {
    this.box = new Sandbox();
    this.children = new Map();
    const token = randomUUID();
    this.tokens = this.box.write('tokens.csv', `${token},admin,admin,system:masters\n`);
    this.admin = this.writeAdminConfig(token);
    const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
    this.key = this.box.write('accounts.key', privateKey.export({ type: 'sec1', format: 'pem' }));
  }

  writeAdminConfig(token) {
    const name = 'admin';
    const cluster = {
      server: 'https://127.0.0.1:6443',
      'certificate-authority': join(this.box.dir, 'apiserver.crt'),
    };
    const config = {
      clusters: [{ name, cluster }],
      users: [{ name, user: { token } }],
      contexts: [{ name, context: { cluster: name, user: name } }],
      'current-context': name,
    };
    return this.box.write(`${name}.kubeconfig`, JSON.stringify(config));
  }

  start(program, settings) {
    const log = openSync(join(this.box.dir, `${program}.log`), 'a');
    this.children.set(program, spawn(program, flags(settings), { stdio: ['ignore', log, log] }));
  }

  async stop(program) {
    const child = this.children.get(program);
    this.children.delete(program);
    if (child?.kill('SIGKILL')) await once(child, 'exit');
  }

  /** As `eventually`, but a probe may throw, and a program that has ended is an error. */
  waitFor(probe, what) {
    return eventually(() => {
      for (const [program, child] of this.children) {
        if (child.exitCode === null) continue;
        const log = readFileSync(join(this.box.dir, `${program}.log`), 'utf8');
        throw new Error(`${program} ended:\n${log.slice(-3000)}`);
      }
      return probe().catch(() => false);
    }, what);
  }

  adminFlags() {
    return flags({ kubeconfig: this.admin, 'cache-dir': join(this.box.dir, 'cache') });
  }

  /** Runs kubectl as the administrator, and answers its output. */
  async kubectl(...words) {
    const all = [...this.adminFlags(), '--namespace=warptrend', ...words];
    return (await execute('kubectl', all)).stdout.trim();
  }

  async get(...words) {
    return JSON.parse(await this.kubectl('get', ...words, '--output=json'));
  }

  create(object, ...words) {
    const path = this.box.write(`${randomUUID()}.json`, JSON.stringify(object));
    return this.kubectl('create', '--filename', path, ...words);
  }

  /** Waits until none of those pods exists. */
  async gone(pods) {
    const find = () => this.kubectl('get', 'pods', ...pods, '--ignore-not-found');
    if (pods.length > 0) await eventually(async () => !(await find()), `${pods} to be gone`);
  }

  async startControlPlane() {
    const etcd = 'http://127.0.0.1:2379';
    this.start('etcd', {
      'data-dir': '/var/lib/etcd',
      'listen-client-urls': etcd,
      'advertise-client-urls': etcd,
    });
    this.start('kube-apiserver', {
      'etcd-servers': etcd,
      'bind-address': '127.0.0.1',
      'advertise-address': '127.0.0.1',
      'endpoint-reconciler-type': 'none',
      'service-cluster-ip-range': '127.2.0.0/24',
      'cert-dir': this.box.dir,
      'token-auth-file': this.tokens,
      'authorization-mode': 'RBAC',
      'service-account-issuer': 'test',
      'service-account-key-file': this.key,
      'service-account-signing-key-file': this.key,
      'kubelet-preferred-address-types': 'InternalIP',
    });
    await this.waitFor(() => this.kubectl('get', '--raw=/readyz'), 'the API server');
    this.start('kube-scheduler', { kubeconfig: this.admin, ...ALONE });
    await this.restartControllers();
  }

  /** A node that is silent for `patience` is lost. By default a slow machine never loses it. */
  async restartControllers(patience = '1h') {
    await this.stop('kube-controller-manager');
    this.start('kube-controller-manager', {
      kubeconfig: this.admin,
      ...ALONE,
      controllers: 'serviceaccount,serviceaccount-token,nodelifecycle,resourcequota',
      'service-account-private-key-file': this.key,
      'node-monitor-period': '1s',
      'node-monitor-grace-period': patience,
    });
  }

  async startRuntime() {
    this.start('containerd', { config: writeContainerdConfig(this.box) });
    const image = writeImage(this.box);
    await this.waitFor(async () => existsSync(RUNTIME_SOCKET), 'containerd');
    await ctr('images', 'import', image);
  }

  async startKubelet() {
    this.start('kubelet', {
      config: writeKubeletConfig(this.box),
      kubeconfig: this.admin,
      'hostname-override': NODE,
    });
    const isReady = async () => {
      const { spec, status } = await this.get('node', NODE);
      const ready = status.conditions.find(({ type }) => type === 'Ready');
      return ready.status === 'True' && !spec.taints;
    };
    await this.waitFor(isReady, 'the node');

    // This is what a device plugin would have the kubelet say.
    const patch = JSON.stringify({ status: { capacity: { 'nvidia.com/gpu': '1' } } });
    await this.kubectl('patch', 'node', NODE, '--subresource=status', '--patch', patch);
  }

  /** Follows docs/kubernetes.md. The daemon gets `kubeconfig`, and so only the rights of the Role. */
  async admitDaemon() {
    const deploy = join(root, 'deploy/kubernetes');
    await this.kubectl('apply', '--filename', deploy);
    const { stdout } = await execute(join(deploy, 'kubeconfig'), this.adminFlags());
    this.kubeconfig = this.box.write('daemon.kubeconfig', stdout);
    await this.waitFor(() => this.kubectl('get', 'serviceaccount/default'), "the pods' account");
  }

  async close() {
    // Only the runtime removes a container's cgroups, which would outlast the namespaces.
    await this.stop('kubelet');
    if (existsSync(RUNTIME_SOCKET)) {
      const { stdout } = await ctr('tasks', 'list', '--quiet');
      const tasks = stdout.split('\n').filter(Boolean);
      // It exits with the status of a task that it has killed.
      await Promise.allSettled(tasks.map((task) => ctr('tasks', 'delete', '--force', task)));
    }
    for (const program of [...this.children.keys()]) await this.stop(program);
    await this.box.close();
  }
}

export async function startCluster(t) {
  if (process.ppid !== 1) throw new Error('run this by `make test-kubernetes`');
  const cluster = new Cluster();
  t.after(() => cluster.close());
  await Promise.all([cluster.startControlPlane(), cluster.startRuntime()]);
  await Promise.all([cluster.startKubelet(), cluster.admitDaemon()]);
  await cluster.create({
    apiVersion: 'node.k8s.io/v1',
    kind: 'RuntimeClass',
    metadata: { name: 'nvidia' },
    handler: 'nvidia',
  });
  return cluster;
}
