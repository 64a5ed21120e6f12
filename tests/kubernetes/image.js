// The tests' only image. It is nearly empty: the node mounts the host's /usr and the build in it.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { chmodSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';

import { build } from '../support/harness.js';

export const IMAGE = 'localhost/warptrend:test';

/** What keeps a pod's namespaces. It runs without those mounts. */
const PAUSE = '#include <unistd.h>\nint main(void) { return pause(); }\n';

/** Writes it as `docker save` would, and answers the archive's path. */
export function writeImage(box) {
  const run = (program, ...words) => execFileSync(program, words, { cwd: box.dir });
  const layer = join(box.dir, 'layer');
  mkdirSync(join(layer, 'tmp'), { recursive: true });
  chmodSync(join(layer, 'tmp'), 0o1777);
  for (const name of ['bin', 'lib', 'lib64']) symlinkSync(`usr/${name}`, join(layer, name));
  run('cc', '-static', box.write('pause.c', PAUSE), '-o', 'layer/pause');
  run('tar', '-cf', 'layer.tar', '-C', 'layer', '.');

  const digest = createHash('sha256').update(readFileSync(join(box.dir, 'layer.tar')));
  const image = {
    architecture: process.arch === 'x64' ? 'amd64' : process.arch,
    os: 'linux',
    config: {
      Entrypoint: ['/pause'],
      // NVIDIA's images ask for every GPU in this way.
      Env: [`PATH=${build}:${dirname(process.execPath)}:/usr/bin`, 'NVIDIA_VISIBLE_DEVICES=all'],
    },
    rootfs: { type: 'layers', diff_ids: [`sha256:${digest.digest('hex')}`] },
  };
  box.write('image.json', JSON.stringify(image));
  const manifest = [{ Config: 'image.json', RepoTags: [IMAGE], Layers: ['layer.tar'] }];
  box.write('manifest.json', JSON.stringify(manifest));
  run('tar', '-cf', 'image.tar', 'manifest.json', 'image.json', 'layer.tar');
  return join(box.dir, 'image.tar');
}
