// Sound inputs for each fuzz target to start from.
import { answer, fileEntry, frames, lines, TIMELINE } from '../support/wire.js';
import {
  benchmarkAction,
  googleBenchmark,
  kernelEvent,
  NSYS_KERNELS,
  nvbench,
  trace,
} from '../support/formats.js';
import { compileSeeds } from './binaries.js';

const run = JSON.stringify({
  id: 'a',
  commit: '9f3c1e2',
  time: '2026-01-02T03:04:05Z',
  results: [
    { benchmark: 'b', params: { n: 1.5 }, unit: 'us', samples: [1, 2], phases: { upload: 1 } },
    { benchmark: 'b', unit: 'GB/s', value: 2, kernels: [{ name: '_Z1kPf', grid: [1, 1, 1] }] },
  ],
});

/** A record of the probe's file, whose payload is these 64-bit words. */
function record(type, ...words) {
  const payload = Buffer.from(BigUint64Array.from(words, BigInt).buffer);
  return Buffer.concat([Buffer.from(Uint32Array.of(type, payload.length).buffer), payload]);
}

const STEP = Buffer.from('step\0\0\0\0').readBigUInt64LE();
const records = [2, 3, 4, 5].flatMap((type) =>
  [10, 20, 30].map((time) => record(type, 1, 0, time, time + 5, 1, 1, 0, 1)),
);

const build = [{ name: 'bin' }, fileEntry('bin/a', 'built'), { name: 'a', link: 'bin/a' }];
const step = [
  { type: 'wishes', hashes: [] },
  { type: 'log', is_progress: true, text: 'compiling' },
  answer({ builds: [null, build], timelines: [fileEntry(`${TIMELINE}.json.gz`, 'traced')] }),
  'built',
  'traced',
  { type: 'done' },
];

export const SEEDS = {
  answer: [lines(step), lines([{ type: 'error', status: 503, text: 'no GPU' }])],
  binary: compileSeeds(),
  frames: [`Welcome\n${frames(step)}`],
  import: [
    run,
    `{"warptrend_export":1,"whole":true}\n${run}\n{"end":true}\n`,
    googleBenchmark([{ name: 'a/8/k:2', run_type: 'iteration', real_time: 1, cpu_time: 1 }], {
      date: '2026-01-02',
    }),
    nvbench([{ seconds: '0.5' }, { skip: 'no' }]),
    benchmarkAction([[{ name: 'a', value: 1, unit: 'ns/iter', range: '± 1' }]]),
    trace([kernelEvent('k', 2)]),
    `** CUDA GPU Kernel Summary (cuda_gpu_kern_sum):\n${NSYS_KERNELS}\n50,"1,000",2,5,5,"k<1, 2>"\n`,
    '"ID","Kernel Name","Section Name","Metric Name","Metric Unit","Metric Value"\n"0","k","s","Duration","us","1.5"\n',
    'Benchmark,Device,Device Name,n,Skipped,Samples,GPU Time (sec),Noise\na,0,H100,4,No,9,0.1,0.01\n',
    'Mean Runtime Report (sec.) ,\nKernel , Base_Seq\nKernel , default\nBasic_DAXPY , 0.5\n',
    '{"results":[{"command":"a","mean":1,"times":[1,2],"exit_codes":[0,0],"parameters":{"n":"1"}}]}',
    '{"machine_info":{},"benchmarks":[{"name":"t[1]","params":{"n":1},"stats":{"median":1,"data":[1]}}]}',
    '{"a":{"latency":{"value":1,"lower_value":0.5}}}',
    'A title\r\nname;time;value;unit\r\na;2.1.2026;1,5;ms\r\n\r\nb;"Jan 3, 2026 3:04 PM";2;s\r\n',
  ],
  run: [run],
  source: [
    '#define A(x) x /* a */ \\\n  + 1\'000 // b\nauto s = R"x(// c)x", t = "docs/%s.md\\"";\r\n',
    "#!/usr/bin/python\nimport a.b  # c\ns = f\"{t[1]}#\" + \\\n\n  '''\n# d\n'''\n",
  ],
  trace: [Buffer.concat([record(1, 1, STEP), ...records])],
  query: [
    'series?project=kernels&params=n=4096&since=2026-01-02&branch=main&limit=3&cursor=2',
    'series?params={"n":4096}&commit=a&limit=2',
    'points?series=1,2&max_points=9&purpose=all&until=2 Jan 2030',
    'regressions?state=confirmed,fixed&kind=all&benchmark=sum',
    'compare?a=run:326&b=run:329&benchmark=topk',
    'study?project=kernels&benchmark=ceilings&axis=n&branch=',
    'benchmarks?q=s%25&status=failing&device=x',
    'campaigns/stencil/attempts/1',
    'changes?kind=run,job&limit=2',
    'attempts?q=til',
  ],
};
