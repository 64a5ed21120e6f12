// A regression, as the API gives it.
import { plural } from './format.js';
import { href } from './location.js';
import { measureOf } from './series.js';

/** @import { Identity, Status } from './types.js' */

/**
 * @typedef {Identity & {series: number, result: number, ratio: number | null, fixed: boolean,
 *   change: string, before?: number, after?: number, low?: number, high?: number, status?: Status,
 *   unconfirmed?: boolean, unchanged_code?: boolean, muted_until: string | null}} MovedCase
 */

/**
 * @typedef {object} Regression
 * @property {number} id
 * @property {string} project
 * @property {string | null} branch
 * @property {'slower' | 'failure' | 'improvement' | 'machine'} kind
 * @property {string} state
 * @property {string} title
 * @property {string | null} commit
 * @property {string | null} subject
 * @property {string | null} last_good
 * @property {string | null} first_bad
 * @property {number | null} ratio
 * @property {string} time
 * @property {string | null} muted_until
 * @property {number[]} series
 * @property {string[]} models
 * @property {number} distinct_cases
 * @property {MovedCase} worst
 */

/**
 * @typedef {{commit: string, subject: string | null, verdict: string, ratio: number | null,
 *   identical_to?: string | null}} Probe
 */

/**
 * @typedef {object} Details
 * @property {string[]} lines
 * @property {string | null} command
 * @property {MovedCase[]} cases
 * @property {{time: string, state: string, author: string | null, note: string | null}[]} history
 * @property {{comparison?: import('../components/comparison.js').Comparison, bisection?: Probe[],
 *   differences?: string[], environment?: string[] | null, files?: string[],
 *   file_count?: number} | null} evidence
 */

/**
 * @param {Omit<Identity, 'method'> & {series: number | null}} one
 * @param {import('./location.js').QueryChanges} [query]
 */
export function trendAddress(one, query = {}) {
  const { project, benchmark, series } = one;
  return href(['benchmarks', project, benchmark], { series, measure: measureOf(one), ...query });
}

/**
 * What follows the name of its worst case's device.
 * @param {Regression} regression
 */
export function otherDevices({ models }) {
  return models.length > 1 && ` and ${plural(models.length - 1, 'other device')}`;
}

/**
 * A commit's page, where a watch of the project knows of one.
 * @param {import('./types.js').Overview} overview
 * @param {string} project
 * @param {string} commit
 */
export function commitAddress({ watches }, project, commit) {
  const watch = watches.find((one) => one.project === project);
  const forge = watch?.repository.match(/^(?:https:\/\/|git@)([\w.-]+)[/:](.+?)(?:\.git)?\/?$/);
  const template =
    watch?.commit_url ?? (forge && `https://${forge[1]}/${forge[2]}/commit/{commit}`);
  return template?.replace('{commit}', encodeURIComponent(commit));
}
