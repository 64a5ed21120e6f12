// Hosts with a real sshd, in a network namespace that has nothing else. An `ssh` on the sandbox's
// path enters it, with keys and a configuration of its own.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, cpSync, readdirSync, readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

import { GpuSandbox } from '../support/gpu.js';
import { build, eventually, program, root, Sandbox } from '../support/harness.js';
import { descendantsOf, killDescendant } from './processes.js';

const FIRST_PORT = 2200;
const output = (file, ...words) => execFileSync(file, words, { encoding: 'utf8' }).trim();

export const VERSION = output(program, '--version').split(' ')[1];

/** Makes a pair of files, and answers the public key. */
function makeKey(path) {
  output('ssh-keygen', '-q', '-t', 'ed25519', '-N', '', '-f', path);
  return readFileSync(`${path}.pub`, 'utf8');
}

/** Starts a program, and waits until it has written `sign` on stderr. */
async function startUntil([file, ...words], sign) {
  const child = spawn(file, words, { stdio: ['pipe', 'ignore', 'pipe'] });
  let log = '';
  child.stderr.setEncoding('utf8').on('data', (text) => (log += text));
  child.finished = once(child, 'close');
  await eventually(() => {
    if (child.exitCode !== null) throw new Error(`${words.join(' ')} ended:\n${log}`);
    return log.includes(sign);
  }, sign);
  return child;
}

/** Copies the build, as `make install` would. */
export function copyInstallation(directory) {
  const isInstalled = (name) =>
    /^(warptrend(-worker)?|libwarptrend-.*|include|suite|python)$/.test(name);
  for (const name of readdirSync(build).filter(isInstalled)) {
    cpSync(join(build, name), join(directory, name), { recursive: true });
  }
}

/** Another machine. `box` is its user's home, which both sides see, and its environment. */
class Host {
  constructor(network, name, box) {
    Object.assign(this, { network, name, box, home: box.dir });
    this.port = FIRST_PORT + network.hosts.length;
    this.key = makeKey(join(box.dir, 'host-key'));
    box.write('authorized_keys', network.userKey);
    box.write('passwd', `far:*:1000:1000::${box.dir}:/bin/bash\n`);
    box.env.PATH = `${box.dir}/bin:${process.env.PATH}`;
    delete box.env.WARPTREND_DATA;
  }

  #configuration() {
    const isForIt = ([name, value]) => value !== process.env[name] || /SAN_OPTIONS|^G_/.test(name);
    const variables = Object.entries(this.box.env)
      .filter(isForIt)
      .map((pair) => JSON.stringify(pair.join('=')));
    return `ListenAddress 127.0.0.1:${this.port}
HostKey ${this.home}/host-key
AuthorizedKeysFile ${this.home}/authorized_keys
PidFile none
StrictModes no
PasswordAuthentication no
KbdInteractiveAuthentication no
SetEnv ${variables.join(' ')}
`;
  }

  async boot() {
    this.box.write('sshd_config', this.#configuration());
    const [, log] = process.env.ASAN_OPTIONS?.match(/log_path="(.*?)"/) ?? [];
    const places = [this.home, tmpdir(), root, build, log ? dirname(log) : this.home];
    const unshare = ['unshare', '--mount', '--uts', '--pid', '--mount-proc', '--kill-child'];
    const boot = [join(root, 'tests/ssh/boot'), this.name, ...places];
    this.sshd = await startUntil([...this.network.enter, ...unshare, ...boot], 'Server listening');
  }

  /** As a power cut does. */
  async halt() {
    this.sshd?.kill('SIGKILL');
    await this.sshd?.finished;
  }

  /** All but the listening sshd, each as `{pid, command}`. */
  processes() {
    return descendantsOf(this.sshd.pid).slice(1);
  }

  /** Kills a process, and answers whether one matched. */
  kill(pattern) {
    return killDescendant(this.sshd.pid, pattern);
  }

  /** Waits until nobody is logged in, and nothing is left running. */
  idle(seconds) {
    return eventually(() => this.processes().length === 0, `${this.name} to be idle`, seconds);
  }
}

export class Network {
  /** `near` is the sandbox that gets the `ssh`. `t` may be null, for a caller that will close it. */
  static async start(t, near) {
    const network = new Network(near);
    t?.after(() => network.close());
    const script = 'ip link set lo up && echo up >&2 && exec cat';
    const unshare = ['unshare', '--map-root-user', '--net'];
    network.holder = await startUntil([...unshare, 'sh', '-c', script], 'up\n');
    const target = `--target=${network.holder.pid}`;
    network.enter = ['nsenter', target, '--user', '--net', '--preserve-credentials'];
    const ssh = [...network.enter, output('which', 'ssh'), '-F', network.configuration];
    near.write('ssh/bin/ssh', `#!/bin/sh\nexec ${ssh.join(' ')} "$@"\n`, { mode: 0o755 });
    near.env.PATH = `${near.dir}/ssh/bin:${near.env.PATH}`;
    return network;
  }

  constructor(near) {
    this.hosts = [];
    this.knownHosts = near.write('ssh/known_hosts', '');
    this.userKey = makeKey(join(near.dir, 'ssh/key'));
    this.configuration = near.write(
      'ssh/config',
      `HostName 127.0.0.1
User far
IdentityFile ${near.dir}/ssh/key
IdentityAgent none
UserKnownHostsFile ${this.knownHosts}
GlobalKnownHostsFile /dev/null
`,
    );
  }

  /** Boots a host that ssh knows by `name`. `prepare` may first change its sandbox. */
  async add(name, { hasGpus = false, hasWarptrend = true, isKnown = true, prepare } = {}) {
    const host = new Host(this, name, hasGpus ? new GpuSandbox() : new Sandbox());
    this.hosts.push(host);
    if (hasWarptrend) copyInstallation(join(host.home, 'bin'));
    if (isKnown) appendFileSync(this.knownHosts, `[127.0.0.1]:${host.port} ${host.key}`);
    appendFileSync(this.configuration, `Host ${name}\nPort ${host.port}\n`);
    prepare?.(host.box);
    await host.boot();
    return host;
  }

  async close() {
    for (const host of this.hosts) {
      await host.halt();
      await host.box.close();
    }
    this.holder?.stdin.end();
    await this.holder?.finished;
  }
}
