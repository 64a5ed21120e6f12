// The bundled benchmarks on the CPU: their time together, and their share of the memory ceiling.
const MOST_SECONDS = 180;
const LEAST_SHARE = 0.85;

export async function* measureSuite(sandbox) {
  const start = performance.now();
  const { code, stderr, results } = await sandbox.json(['run']);
  const seconds = (performance.now() - start) / 1000;
  if (code !== 0) throw new Error(stderr);
  yield {
    what: `the whole suite with its builds, ${results.length} results`,
    target: `under ${MOST_SECONDS} s`,
    measured: `${seconds.toFixed(0)} s`,
    met: seconds < MOST_SECONDS,
  };

  for (const benchmark of ['sum', 'filter_count', 'l2_batch']) {
    const [{ ceilings, variants }] = (await sandbox.json(['study', benchmark])).roofline;
    const largest = Math.max(...variants.map(({ params }) => params.n));
    const [best] = variants
      .filter(({ params }) => params.n === largest)
      .sort((a, b) => b.share - a.share);
    yield {
      what: `${benchmark}/${best.variant}, n=${largest}`,
      target: `${100 * LEAST_SHARE}% of the ceiling`,
      measured: `${(100 * best.share).toFixed(0)}% of ${ceilings.bandwidth.toFixed(1)} GB/s`,
      met: best.share >= LEAST_SHARE,
    };
  }
}
