// Tunings for tests: a small real one, and invented ones of any size and state.
import { twice } from './benchmarks.js';
import { query } from './database.js';

/** A job on which only TILE=4 step=2 works. The compiler refuses TILE=2 in those words. */
export function tuneJob(refusal = 'not two') {
  const text = twice({
    top: '#ifndef TILE\n#define TILE 1\n#endif',
    fields: 'int step;',
    variants: {
      plain: `_Static_assert(TILE != 2, "${refusal}");
        compute(p);
        if (TILE != 4 || p->step != 2) p->y[0] = 99;`,
    },
    bottom: `WT_CONFIGURE(twice, plain) {
      WT_AXIS_CONSTANT(TILE, 1, 2, 4);
      WT_AXIS(step, 1, 2);
      WT_CONSTRAINT(WT_VALUE(TILE) > 1 || p->step == 1);
    }`,
  });
  const source = { main: 'twice.c', files: { 'twice.c': text } };
  return { kind: 'tune', source, device: 'cpu', budget: 3000 };
}

function combinations(axes) {
  return Object.entries(axes).reduce(
    (heads, [name, values]) =>
      heads.flatMap((head) => values.map((value) => ({ ...head, [name]: value }))),
    [{}],
  );
}

function candidatesOf(all, look, params) {
  return all.flatMap((values, configuration) => {
    const outcome = values && look(values, params);
    if (!outcome) return [];
    return { configuration, ...(outcome.status ? outcome : { status: 'ok', time: outcome }) };
  });
}

function summariseCase(all, { params, candidates }, final) {
  const count = (test) => candidates.filter(({ status }) => test(status)).length;
  const [first] = candidates;
  const [best] = candidates.filter(({ time }) => time).sort((a, b) => a.time - b.time);
  const described = first && { reason: null, ...first, value: first.time ?? null };
  return {
    case: params,
    configuration: best ? all[best.configuration] : null,
    value: best?.time ?? null,
    default: first ? { ...described, configuration: all[first.configuration] } : null,
    ...{ speedup: null, speedup_low: null, speedup_high: null, verdict: null },
    rounds: 0,
    ties: [],
    tried: candidates.length,
    failed: count((status) => status !== 'ok' && status !== 'skipped'),
    skipped: count((status) => status === 'skipped'),
    failures: [],
    ...final,
  };
}

/**
 * Puts a tuning in the database, or replaces it. `look` answers a configuration's time in ns, or its
 * `{status, reason}`, or nothing if it was not tried. `final` is added to each case's summary.
 */
export function inventTuning(sandbox, { axes, look, allows = () => true, ...more }) {
  const { id = 1, name = 'sum', cases = [{ n: 8 }], job = null, outcome = null, final } = more;
  const all = combinations(axes).map((values) => allows(values) && values);
  const allowed = all.map((values) => (values ? 1 : 0)).join('');
  const ladders = cases.map((params) => ({
    params,
    stage: 'exploring',
    candidates: candidatesOf(all, look, params),
  }));
  const configurations = all.filter(Boolean).length;
  const summary = {
    ...{ seconds: 12, budget: 60, threshold: 0.01, configurations, overall: null },
    ruled_out: all.length - configurations,
    axes: Object.entries(axes).map(([name, values]) => ({ name, values, is_constant: false })),
    best: ladders.map((ladder) => summariseCase(all, ladder, final)),
  };
  const search = { space: { axes, allowed }, threshold: 0.01, cases: ladders };
  const row = [id, 'default', name, name, name, 'invented', 'invented', job, 1000 * Date.now()];
  const values = [...row, outcome, JSON.stringify(summary), JSON.stringify(search)].map((value) =>
    typeof value === 'string' ? `'${value.replaceAll("'", "''")}'` : String(value),
  );
  query(sandbox, `REPLACE INTO tunings VALUES (${values});`);
}
