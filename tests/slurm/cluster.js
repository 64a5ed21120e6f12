// munged, slurmctld and two slurmd, on the loopback of a network namespace that has nothing else.
import { execFileSync, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { chmodSync, existsSync, mkdirSync } from 'node:fs';
import { hostname, networkInterfaces } from 'node:os';
import { join } from 'node:path';

import { eventually, Sandbox } from '../support/harness.js';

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
PartitionName=bench Nodes=one,two Default=YES PriorityTier=1
PartitionName=urgent Nodes=one,two PriorityTier=2 PreemptMode=OFF
`;

export async function startCluster(t) {
  if (Object.keys(networkInterfaces()).length > 0) throw new Error('run this by `make test-slurm`');
  execFileSync('ip', ['link', 'set', 'lo', 'up']);
  execFileSync('ip', ['address', 'add', '127.0.0.2/8', 'dev', 'lo']);

  const box = new Sandbox();
  const { dir } = box;
  chmodSync(dir, 0o755);
  mkdirSync(join(dir, 'state'));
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
    slurm('scancel', '--me');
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
  for (const node of ['one', 'two']) start('slurmd', '-D', '-N', node);
  await eventually(
    () => slurm('sinfo', '--noheader', '--partition=bench', '--format=%D %T') === '2 idle',
    'the nodes',
    60,
  );
  return { env, slurm };
}
