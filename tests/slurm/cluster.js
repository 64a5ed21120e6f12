// munged, slurmctld and two slurmd, on the loopback of a network namespace that has nothing else.
import { execFileSync, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { chmodSync, existsSync, mkdirSync, mkdtempSync, readFileSync } from 'node:fs';
import { hostname, networkInterfaces } from 'node:os';
import { basename, join } from 'node:path';

import { eventually, Sandbox } from '../support/harness.js';
import { installForAll, NOBODY, startThrough } from '../support/hosts.js';

// A namespace that an unprivileged user has made holds no other user.
const hasOtherUsers = !/ 1\n$/.test(readFileSync('/proc/self/uid_map', 'utf8'));

const configuration = (dir) => `ClusterName=test
SlurmctldHost=${hostname().split('.')[0]}(127.0.0.1)
SlurmUser=root
AuthInfo=socket=${dir}/munge.socket
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
ProctrackType=proctrack/linuxproc
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
PreemptType=preempt/partition_prio
PreemptMode=CANCEL
GresTypes=gpu
KillWait=1
MailProg=/bin/true
StateSaveLocation=${dir}/state
SlurmctldPidFile=${dir}/slurmctld.pid
SlurmctldLogFile=${dir}/slurmctld.log
SlurmdSpoolDir=${dir}/spool-%n
SlurmdPidFile=${dir}/%n.pid
SlurmdLogFile=${dir}/%n.log
NodeName=one NodeAddr=127.0.0.1 Port=7001 CPUs=1 Features=first Gres=gpu:1
NodeName=two NodeAddr=127.0.0.1 Port=7002 CPUs=1 Features=second Gres=gpu:1
PartitionName=bench Nodes=one,two Default=YES PriorityTier=1 Hidden=YES
PartitionName=urgent Nodes=one,two PriorityTier=2 PreemptMode=OFF
`;

export async function startCluster(t) {
  if (Object.keys(networkInterfaces()).length > 0) throw new Error('run this by `make test-slurm`');
  execFileSync('ip', ['link', 'set', 'lo', 'up']);
  execFileSync('ip', ['address', 'add', '127.0.0.2/8', 'dev', 'lo']);

  const box = new Sandbox();
  const { dir } = box;
  installForAll(box);
  chmodSync(dir, 0o755);
  const unshared = join(dir, 'unshared');
  for (const name of ['state', 'unshared']) mkdirSync(join(dir, name));
  box.write(
    'gres.conf',
    'NodeName=one Name=gpu File=/dev/null\nNodeName=two Name=gpu File=/dev/zero\n',
  );
  box.write('plugstack.conf', '');
  const env = { SLURM_CONF: box.write('slurm.conf', configuration(dir)) };
  const options = { cwd: dir, env: { ...process.env, ...env }, encoding: 'utf8' };
  const slurm = (...words) => execFileSync(words[0], words.slice(1), options).trim();

  const children = [];
  const start = (program, ...words) =>
    children.unshift(spawn(program, words, { ...options, stdio: 'ignore' }));
  t.after(async () => {
    for (const partition of ['bench', 'urgent']) slurm('scancel', '--partition', partition);
    await eventually(() => slurm('squeue', '--noheader') === '', 'the last jobs to end');
    for (const child of children) {
      child.kill();
      await once(child, 'exit');
    }
    await box.close();
  });

  box.write('munge.key-file', randomBytes(64), { mode: 0o400 });
  const files = ['socket', 'key-file', 'pid-file', 'seed-file'].map(
    (name) => `--${name}=${dir}/munge.${name}`,
  );
  start('munged', '--foreground', '--force', ...files);
  await eventually(() => existsSync(join(dir, 'munge.socket')), 'munged', 20);
  start('slurmctld', '-D');
  for (const node of ['one', 'two']) {
    const line = `mount -t tmpfs none ${unshared} && exec slurmd -D -N ${node}`;
    start('unshare', '--mount', 'sh', '-c', line);
  }
  await eventually(
    () => slurm('sinfo', '--noheader', '--partition=bench', '--format=%D %T') === '2 idle',
    'the nodes',
    60,
  );

  return {
    slurm,

    /** What `make` answers. The nodes cannot see the sandboxes that it makes. */
    withoutSharing(make) {
      const usual = process.env.TMPDIR ?? '/tmp';
      process.env.TMPDIR = unshared;
      try {
        return make();
      } finally {
        process.env.TMPDIR = usual;
      }
    },

    /** Lets a sandbox use the cluster. Answers its home, which the nodes see too. */
    admit(user, { asRoot = false } = {}) {
      const home = mkdtempSync(join(dir, 'home-'));
      for (const path of [home, user.dir]) chmodSync(path, 0o777);
      box.write(`${basename(home)}/.gitconfig`, '[safe]\ndirectory = *\n');
      const narrowing = { SQUEUE_PARTITION: 'urgent', SCANCEL_PARTITION: 'urgent' };
      Object.assign(user.env, env, narrowing, { HOME: home, WARPTREND_LOCK_DIR: home });
      if (hasOtherUsers && !asRoot) {
        Object.assign(user.env, { PATH: box.env.PATH, CC: box.env.CC });
        user.program = box.program;
        startThrough(user, `setpriv --reuid ${NOBODY} --regid ${NOBODY} --clear-groups`);
      }
      return home;
    },
  };
}
