// Real output of the compilers, for the target that reads binaries.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

import { twice } from '../support/benchmarks.js';
import { toolkit } from '../support/gpu.js';
import { needsToolkit, root } from '../support/harness.js';

const KERNEL = '__constant__ int c; __global__ void k(int *y) { *y = c; }\n';
const HOST = `
  cc -I"$INCLUDE" -O1 -fPIC -ffunction-sections -fdata-sections -c twice.c
  ar rc twice.a twice.o
  cc -shared -Wl,-z,noseparate-code twice.o -o twice.so`;
const DEVICE = `
  "$NVCC" -lineinfo -c kernel.cu
  objcopy -O binary -j .nv_fatbin kernel.o kernel.fatbin`;

export function compileSeeds() {
  const cwd = mkdtempSync(join(tmpdir(), 'warptrend-seeds-'));
  try {
    writeFileSync(join(cwd, 'twice.c'), twice());
    writeFileSync(join(cwd, 'kernel.cu'), KERNEL);
    const paths = { INCLUDE: join(root, 'kernels/include'), NVCC: join(toolkit, 'bin/nvcc') };
    const script = needsToolkit ? HOST : HOST + DEVICE;
    execFileSync('sh', ['-ec', script], { cwd, env: { ...process.env, ...paths } });
    const device = needsToolkit ? [] : ['kernel.o', 'kernel.fatbin'];
    return ['twice.o', 'twice.a', 'twice.so', ...device].map((name) =>
      readFileSync(join(cwd, name)),
    );
  } finally {
    rmSync(cwd, { recursive: true });
  }
}
