// Small files in other tools' formats, and a shorthand for importing them.
import { Sandbox } from './harness.js';

export const googleBenchmark = (rows, context = {}) =>
  JSON.stringify(
    { context, benchmarks: rows.map((row) => ({ time_unit: 'ns', ...row })) },
    null,
    1,
  );

export function nvbench(states, devices = [{ id: 0, name: 'H100' }]) {
  const state = ({ device = 0, n = 1, seconds, skip }) => ({
    device,
    axis_values: [{ name: 'n', type: 'int64', value: `${n}` }],
    summaries: skip
      ? null
      : [{ tag: 'nv/cold/time/gpu/mean', data: [{ name: 'value', value: seconds }] }],
    is_skipped: Boolean(skip),
    skip_reason: skip,
  });
  return JSON.stringify({ devices, benchmarks: [{ name: 'copy', states: states.map(state) }] });
}

export function benchmarkAction(runs, tool = 'cargo') {
  const run = (benches, i) => ({ commit: { id: `c${i}` }, date: 1.7e12 + i, tool, benches });
  const data = { lastUpdate: 1, entries: { Benchmark: runs.map(run) } };
  return `window.BENCHMARK_DATA = ${JSON.stringify(data, null, 1)}`;
}

export const trace = (events) =>
  `{"deviceProperties": [{"id": 1, "name": "A100"}], "displayTimeUnit": "ms",
"traceEvents": [\n${events.join(',\n')}\n]}`;

export const kernelEvent = (name, dur) =>
  `{"ph": "X", "cat": "kernel", "name": "${name}", "dur": ${dur}, "args": {"device": 1}}`;

export const NSYS_KERNELS = 'Time (%),Total Time (ns),Instances,Avg (ns),Med (ns),Name';

export const CRITERION_CSV = `group,function,value,throughput_num,throughput_type,sample_measured_value,unit,iteration_count
sum,loop,1024,8192,bytes,140.0,ns,10\nsum,loop,1024,8192,bytes,300.0,ns,20\nsum,loop,1024,8192,bytes,480.0,ns,30\n`;

export const ASV_BENCHMARKS = JSON.stringify({
  'b.time_sum': { name: 'b.time_sum', param_names: ['n', 'dtype'], unit: 'seconds' },
  'b.track_rate': { name: 'b.track_rate', param_names: [], unit: 'GB/s' },
  version: 2,
});

/** NaN is a case that was skipped, and null one that failed. */
export const asvResults = (commit, machine) =>
  `{"commit_hash": "${commit}", "env_name": "conda-py3.12", "date": 1767225600000,
"params": {"machine": "${machine}"}, "result_columns": ["result", "params", "version", "started_at", "samples"],
"results": {"b.time_sum": [[2e-6, NaN, null, 5e-6], [["10", "20"], ["'f32'", "'f16'"]], "cb28", 1767312000000,
[[1e-6, 2e-6, 4e-6], null, null, null]], "b.track_rate": [[12.5], []]}, "version": 2}`;

export class Importing extends Sandbox {
  /** Adds `values`, by benchmark, and the file's `summary`. */
  async import(text, ...flags) {
    const outcome = await this.json(['import', this.write('input', text), ...flags]);
    const pairs = (outcome.results ?? []).map(({ benchmark, value }) => [benchmark, value]);
    return { ...outcome, values: Object.fromEntries(pairs), summary: outcome.files?.[0] };
  }

  async storedRows() {
    const { stdout } = await this.run(['export', '--format', 'csv']);
    return stdout.split('\r\n').length - 2;
  }
}
