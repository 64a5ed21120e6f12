// Numbers, times and names as text. Whatever is not a number reads as a dash, never as zero.

export const MISSING = '–';

const LOCALE = 'en-US';
const LONGEST_UNIT = 12;
const DAY = new Intl.DateTimeFormat(LOCALE, { month: 'short', day: 'numeric' });
const DAY_AND_YEAR = new Intl.DateTimeFormat(LOCALE, { dateStyle: 'medium' });

/** @typedef {[size: number, label: string][]} Scale largest first */

/**
 * The multiples in which the units that the store keeps are read.
 * @type {Map<string, Scale>}
 */
// prettier-ignore
const SCALES = new Map([
  ['ns', [[1e9, 's'], [1e6, 'ms'], [1e3, 'µs'], [1, 'ns']]],
  ['B', [[2 ** 30, 'GiB'], [2 ** 20, 'MiB'], [2 ** 10, 'KiB'], [1, 'B']]],
  ['GB/s', [[1, 'GB/s'], [1e-3, 'MB/s'], [1e-6, 'kB/s']]],
  ['Gbit/s', [[1, 'Gbit/s'], [1e-3, 'Mbit/s'], [1e-6, 'kbit/s']]],
  ['GFLOP/s', [[1e3, 'TFLOP/s'], [1, 'GFLOP/s'], [1e-3, 'MFLOP/s']]],
  ['Hz', [[1e9, 'GHz'], [1e6, 'MHz'], [1, 'Hz']]],
]);

/** @type {[seconds: number, unit: Intl.RelativeTimeFormatUnit][]} */
const AGES = [
  [365 * 86400, 'year'],
  [30 * 86400, 'month'],
  [86400, 'day'],
  [3600, 'hour'],
  [60, 'minute'],
];

/**
 * @param {unknown} value
 * @returns {value is number}
 */
export function isNumber(value) {
  return Number.isFinite(value);
}

/**
 * @param {unknown} value
 * @param {number} [digits] significant ones; the whole part is never rounded away
 */
export function formatNumber(value, digits = 3) {
  if (!isNumber(value)) return MISSING;
  const size = Math.abs(value);
  if (size >= 1e15 || (size > 0 && size < 1e-4)) return value.toExponential(digits - 1);
  if (size >= 10 ** digits) return Math.round(value).toLocaleString(LOCALE);
  return value.toLocaleString(LOCALE, { maximumSignificantDigits: digits });
}

/**
 * @param {number} value
 * @param {string} unit
 * @param {number} digits
 * @returns {Scale[number]}
 */
function stepFor(value, unit, digits) {
  if (unit.startsWith('ns/')) {
    const [size, label] = stepFor(value, 'ns', digits);
    return [size, shorten(`${label}${unit.slice(2)}`, LONGEST_UNIT)];
  }
  const scale = SCALES.get(unit);
  if (!scale || value === 0) return [1, shorten(unit, LONGEST_UNIT)];
  // Rounded first, so that 999.99 ns becomes 1 µs and not 1,000 ns.
  const rounded = Math.abs(Number(value.toPrecision(digits)));
  return scale.find(([size]) => rounded >= size) ?? scale[scale.length - 1];
}

/**
 * Times, sizes and the usual rates move to the multiple that suits them; other units stay.
 * @param {unknown} value
 * @param {string} unit
 */
export function formatValue(value, unit, digits = 4) {
  if (!isNumber(value)) return MISSING;
  const [size, label] = stepFor(value, unit, digits);
  return `${formatNumber(value / size, digits)} ${label}`.trim();
}

/**
 * @param {{low: number | null, high: number | null}} interval
 * @param {string} unit
 */
export function formatInterval({ low, high }, unit) {
  if (!isNumber(low) || !isNumber(high)) return MISSING;
  const [size, label] = stepFor(high, unit, 4);
  return `${formatNumber(low / size, 4)} – ${formatNumber(high / size, 4)} ${label}`.trim();
}

/** @param {number | null} ratio */
export function formatRatio(ratio) {
  return isNumber(ratio) ? `${formatNumber(ratio)}×` : MISSING;
}

/** @param {number | null} ratio 1.118 reads +11.8% */
export function formatChange(ratio) {
  if (!isNumber(ratio)) return MISSING;
  return `${ratio < 1 ? '−' : '+'}${(100 * Math.abs(ratio - 1)).toFixed(1)}%`;
}

/** @param {import('./types.js').Params} params */
export function formatParams(params) {
  return Object.entries(params)
    .map(([name, value]) => `${name} = ${isNumber(value) ? formatNumber(value, 15) : value}`)
    .join(', ');
}

/**
 * @param {number} count
 * @param {string} one
 */
export function plural(count, one, many = `${one}s`) {
  return `${formatNumber(count)} ${count === 1 ? one : many}`;
}

/** @param {string} time */
export function formatTime(time) {
  return new Date(time).toLocaleString(LOCALE, {
    dateStyle: 'medium',
    timeStyle: 'medium',
    hourCycle: 'h23',
  });
}

/** @param {string} time */
export function formatDay(time) {
  const date = new Date(time);
  return (date.getFullYear() === new Date().getFullYear() ? DAY : DAY_AND_YEAR).format(date);
}

/** @param {string} time */
export function formatClock(time) {
  return new Date(time).toLocaleTimeString(LOCALE, { timeStyle: 'short', hourCycle: 'h23' });
}

/** @param {string} time */
export function formatAge(time, now = Date.now()) {
  const seconds = (Date.parse(time) - now) / 1000;
  const age = AGES.find(([length]) => Math.abs(seconds) >= length);
  if (!age) return 'just now';
  return new Intl.RelativeTimeFormat(LOCALE).format(Math.trunc(seconds / age[0]), age[1]);
}

/** @param {string} commit */
export function shortCommit(commit) {
  return /^[0-9a-f]{8,}$/i.test(commit) ? commit.slice(0, 7) : shorten(commit, 16);
}

/**
 * Cuts from the middle, because long names tend to differ at their ends.
 * @param {string} text
 * @param {number} length
 */
export function shorten(text, length) {
  const characters = [...text];
  if (characters.length <= length) return text;
  const tail = Math.floor((length - 1) / 3);
  return `${characters.slice(0, length - 1 - tail).join('')}…${characters.slice(-tail).join('')}`;
}
