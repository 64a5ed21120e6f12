// Input of ten times the usual size, and past each limit, with the daemon's memory capped.
import { program } from '../support/harness.js';
import { peakMiB } from './stores.js';

const MEMORY_KIB = 2 << 20;
const MOST_SECONDS = 10;

const many = (count, make) => Array.from({ length: count }, (_, i) => make(i));
const result = (fields) => ({ benchmark: 'b', unit: 'ns', value: 1, ...fields });
const results = (count) => ({ results: many(count, (n) => result({ params: { n } })) });
const rows = (count) =>
  `name,value,unit\n${many(count, (i) => `b${i % 100},${i + 1},ms`).join('\n')}\n`;

/** Each is `[path, body, status]`, and without a body a GET. */
const CASES = {
  '10,000 results in a run': () => ['runs', results(10_000), 201],
  '1,000,000 samples': () => [
    'runs',
    { results: [result({ samples: many(1e6, (i) => i + 1) })] },
    201,
  ],
  '100,000 rows of CSV': () => ['import', rows(100_000), 201],
  'a history of 100,000 points': () => [
    'detect',
    { csv: `value\n${many(1e5, (i) => 100 + (i % 7)).join('\n')}` },
    200,
  ],
  'a page of 10,000 series': () => ['series?limit=10000', undefined, 200],
  '100,001 results': () => ['runs', results(100_001), 413],
  '1,000,001 samples': () => [
    'runs',
    { results: [result({ samples: many(1e6 + 1, () => 1) })] },
    413,
  ],
  'a body of 33 MiB': () => ['runs', ' '.repeat(33 << 20), 413],
  'nesting a million deep': () => ['runs', `{"a":${'['.repeat(1e6)}`, 400],
  'a name of 4,097 bytes': () => [
    'runs',
    { results: [result({ benchmark: 'b'.repeat(4097) })] },
    400,
  ],
  'a CSV row of 33 MiB': () => ['import', `name,value,unit\n${'a'.repeat(33 << 20)},1,s\n`, 400],
  'a JSON value of 65 MiB': () => ['import', `{"benchmarks": ["${'a'.repeat(65 << 20)}"]}`, 413],
  'a page of 10,001': () => ['series?limit=10001', undefined, 400],
  '201 series at once': () => [`points?series=${many(201, (i) => i + 1)}`, undefined, 400],
  'a study of 10,000 series': () => ['study?benchmark=b', undefined, 413],
};

export async function* measureLimits(sandbox) {
  const script = `#!/bin/sh\nulimit -d ${MEMORY_KIB}\nexec "${program}" "$@"\n`;
  sandbox.program = sandbox.write('capped', script, { mode: 0o755 });
  const daemon = await sandbox.serve();
  for (const [what, make] of Object.entries(CASES)) {
    const [path, body, expected] = make();
    const start = performance.now();
    const { status } = await daemon.request(body ? 'POST' : 'GET', path, body);
    const seconds = (performance.now() - start) / 1000;
    yield {
      what,
      target: `${expected} within ${MOST_SECONDS} s`,
      measured: `${status} in ${seconds.toFixed(2)} s; peak so far ${peakMiB(daemon)} MiB`,
      met: status === expected && seconds < MOST_SECONDS,
    };
  }
}
