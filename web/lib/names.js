// Names of cases and kernels, short enough to read.
import { formatParams } from './format.js';

/**
 * `void at::native::(anonymous namespace)::fill<float, 4>(float*, int)` becomes `fill<float, 4>`.
 * Template arguments stay where they are short, since they often tell kernels apart.
 * @param {string} name
 */
export function shortKernelName(name) {
  if (!/^void |::|>\(|\w\(.*[*,].*\)$/.test(name) || /\.py::|\s-/.test(name)) return name;
  const plain = name.replace(/^void /, '').replace(/\(anonymous namespace\)::|<?unnamed>::/g, '');
  let depth = 0;
  const end = [...plain].findIndex((character) => {
    depth += Number(character === '<') - Number(character === '>');
    return character === '(' && depth === 0;
  });
  if (end < 0 && !plain.includes('<')) return name;
  const whole = (end > 0 ? plain.slice(0, end) : plain).replace(/\b\w+::/g, '');
  return whole.length <= 70 ? whole : whole.replace(/<(.{0,40}).*/, '<$1…>');
}

/** @param {{benchmark: string, variant?: string, params?: import('./types.js').Params}} names */
export function caseName({ benchmark, variant, params = {} }) {
  const name = [shortKernelName(benchmark), variant].filter(Boolean).join(' / ');
  return [name, formatParams(params)].filter(Boolean).join(', ');
}
