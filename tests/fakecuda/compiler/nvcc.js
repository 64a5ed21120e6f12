// Stands in for nvcc: compiles an unmodified .cu file for the CPU, with the host's C++ compiler.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { copyFileSync, existsSync, mkdirSync, readFileSync, renameSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

import { rewrite } from './rewrite.js';

const INCLUDE = fileURLToPath(new URL('include', import.meta.url));
const VENDOR_LIBRARY =
  /^\s*#\s*include\s*[<"](cub\/|thrust\/|cublas|cusparse|cudnn|cooperative_groups)/m;
const SANITIZERS = ['-fsanitize=address,alignment', '-fno-sanitize-recover=all'];
const RELEASE = process.env.FAKECUDA_TOOLKIT ?? 0;
const IGNORED_WITH_VALUE = ['-Xcompiler', '-Xptxas', '--keep-dir', '-cudart'];

function parse(words) {
  const options = {
    preprocessing: [],
    generation: ['-g1', '-fPIC', '-fno-exceptions', '-w', '-Wno-psabi'],
  };
  while (words.length > 0) {
    const word = words.shift();
    if (word === '--version') options.wantsVersion = true;
    else if (word === '-M') options.wantsDependencies = true;
    else if (word === '--sanitize') options.generation.push(...SANITIZERS);
    else if (word === '--cache') options.cache = words.shift();
    else if (word === '-o') options.output = words.shift();
    else if (['-MT', '-isystem', '-I', '-D'].includes(word)) {
      options.preprocessing.push(word, words.shift());
    } else if (/^-(I|D|U|std=)/.test(word)) options.preprocessing.push(word);
    else if (IGNORED_WITH_VALUE.includes(word)) words.shift();
    else if (!word.startsWith('-')) options.source = word;
  }
  return options;
}

/** Returns the compiler's output, or ends this process as the compiler ended. */
function compiler(words, input) {
  const { error, status, stdout } = spawnSync(process.env.CXX ?? 'c++', ['-std=c++17', ...words], {
    input,
    encoding: 'utf8',
    maxBuffer: Infinity,
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  if (error) throw error;
  if (status !== 0) process.exit(status ?? 1);
  return stdout;
}

function main(options) {
  if (options.wantsVersion) {
    process.stdout.write('nvcc: stand-in for the Simulated GPU\n');
    process.stdout.write(
      `Cuda compilation tools, release ${RELEASE}.0, V${RELEASE}.0.0-simulated\n`,
    );
    return;
  }

  // A vendor library's device code cannot run here, so its file contributes no variants.
  const isEmulated = !VENDOR_LIBRARY.test(readFileSync(options.source, 'utf8'));
  const prelude = ['-I', INCLUDE, '-include', `${INCLUDE}/prelude.hpp`, '-fno-exceptions'];
  const release = `-DFAKECUDA_TOOLKIT=${RELEASE}`;
  const input = isEmulated ? [...prelude, release, options.source] : ['/dev/null'];
  const preprocess = (mode) => compiler([mode, ...options.preprocessing, '-x', 'c++', ...input]);

  if (options.wantsDependencies) {
    process.stdout.write(preprocess('-M').replace('/dev/null', options.source));
    return;
  }
  const compile = ['-x', 'c++-cpp-output', '-c', '-', '-o', options.output];
  const code = rewrite(preprocess('-E'));

  // Many tests build the same files, each with an empty data directory.
  const key = createHash('sha256').update(`${options.generation}${code}`).digest('hex');
  const cached = `${options.cache}/${key}.o`;
  if (existsSync(cached)) return copyFileSync(cached, options.output);
  compiler([...options.generation, ...compile], code);
  mkdirSync(options.cache, { recursive: true });
  copyFileSync(options.output, `${cached}.${process.pid}`);
  renameSync(`${cached}.${process.pid}`, cached);
}

main(parse(process.argv.slice(2)));
