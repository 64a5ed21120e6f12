// The settings that make containerd and a kubelet into the cluster's one node.
import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';

import { standIns } from '../support/gpu.js';
import { build, root } from '../support/harness.js';
import { IMAGE } from './image.js';

/** A kubelet takes a loopback address only as its name. */
export const NODE = '127.0.0.1';
export const RUNTIME_SOCKET = '/run/containerd/containerd.sock';

/** The only directory that a test and its pods can both write. */
export const MARKS = '/run/marks';

const mount = (type, source, destination, ...options) => ({ type, source, destination, options });
const fromHost = (...paths) =>
  paths.filter(existsSync).map((path) => mount('bind', path, path, 'rbind', 'ro'));

/** What every container of a runtime starts from. */
function writeSpec(box, name, mounts = [], env = []) {
  const spec = JSON.parse(execFileSync('ctr', ['--address', RUNTIME_SOCKET, 'oci', 'spec']));
  delete spec.process.rlimits;
  spec.process.env = env;
  spec.mounts = [
    ...spec.mounts.filter(({ destination }) => destination !== '/run'),
    ...fromHost('/usr', '/etc/alternatives', '/etc/ld.so.cache', process.execPath, build),
    mount('bind', MARKS, MARKS, 'rbind', 'rw'),
    ...mounts,
  ];
  return box.write(name, JSON.stringify(spec));
}

/** As NVIDIA's runtime adds the driver, this one adds a simulated GPU. */
const writeGpuSpec = (box) =>
  writeSpec(
    box,
    'nvidia.json',
    [
      ...fromHost(join(root, 'tests/fakecuda')),
      mount('tmpfs', 'tmpfs', `${build}-objects`),
      // Not /tmp, in which measured code can make nothing if the checkout lies there.
      mount('tmpfs', 'tmpfs', '/simulated'),
    ],
    [
      `LD_LIBRARY_PATH=${standIns}`,
      `NVCC=${standIns}/nvcc`,
      'CUDA_VISIBLE_DEVICES=0',
      'FAKECUDA_DIR=/simulated',
    ],
  );

export function writeContainerdConfig(box) {
  mkdirSync(MARKS);
  chmodSync(MARKS, 0o777);
  // Pods need an address, though nothing connects to it.
  const ipam = { type: 'host-local', subnet: '127.1.0.0/16' };
  const network = { cniVersion: '0.4.0', name: 'pods', plugins: [{ type: 'ptp', ipam }] };
  box.write('cni/pods.conflist', JSON.stringify(network));
  return box.write(
    'containerd.toml',
    `version = 2
disabled_plugins = ["io.containerd.internal.v1.opt"]
[grpc]
address = "${RUNTIME_SOCKET}"
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "${IMAGE}"
restrict_oom_score_adj = true
disable_apparmor = true
cni = {bin_dir = "/usr/lib/cni", conf_dir = "${box.dir}/cni"}
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"
base_runtime_spec = "${writeSpec(box, 'runc.json')}"
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.nvidia]
runtime_type = "io.containerd.runc.v2"
base_runtime_spec = "${writeGpuSpec(box)}"
`,
  );
}

export function writeKubeletConfig(box) {
  const config = {
    apiVersion: 'kubelet.config.k8s.io/v1beta1',
    kind: 'KubeletConfiguration',
    address: '127.0.0.1',
    authentication: { anonymous: { enabled: true }, webhook: { enabled: false } },
    authorization: { mode: 'AlwaysAllow' },
    containerRuntimeEndpoint: `unix://${RUNTIME_SOCKET}`,
    cgroupsPerQOS: false,
    enforceNodeAllocatable: [],
    evictionHard: { 'memory.available': '1Mi' },
    failSwapOn: false,
    makeIPTablesUtilChains: false,
    oomScoreAdj: 0,
    resolvConf: '',
    volumePluginDir: '/run/volume-plugins',
    // It looks at a pod's deadline, and tries a pull again, only this often.
    syncFrequency: '2s',
    nodeStatusUpdateFrequency: '1s',
  };
  return box.write('kubelet.json', JSON.stringify(config));
}
