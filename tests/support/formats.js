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
