// The series that the benchmark page shows, each with its name, its mark and its points.
import { swatch } from '../../charts/marks.js';
import { userText } from '../../components/values.js';
import { getAll } from '../../lib/api.js';
import { compareText, groupBy } from '../../lib/collections.js';
import { h } from '../../lib/dom.js';
import { href } from '../../lib/location.js';
import { isOnCpu, variantLabel } from '../../lib/series.js';

/** @import { Params, Point, Series } from '../../lib/types.js' */

/**
 * @typedef {object} Entry
 * @property {Series} series
 * @property {string} label
 * @property {string} device with the method of measuring
 * @property {import('../../charts/marks.js').Mark} mark
 * @property {Point[]} tracked
 * @property {Point[]} trials
 */

/**
 * CPU first; then variants in the order that they were first stored, which is their author's.
 * @param {Series[]} series
 * @param {Params} caseParams
 * @returns {Promise<Entry[]>}
 */
export function loadEntries(series, caseParams) {
  const ordered = [...series].sort(
    (a, b) =>
      Number(isOnCpu(b)) - Number(isOnCpu(a)) ||
      compareText(a.device, b.device) ||
      compareText(a.method, b.method) ||
      a.id - b.id,
  );
  return Promise.all(
    ordered.map(async (one, index) => {
      /** @type {Point[]} */
      const points = await getAll(`series/${one.id}/points`, { purpose: 'all' });
      return {
        series: one,
        label: variantLabel(one, caseParams),
        device: one.method ? `${one.device} · ${one.method}` : one.device,
        mark: { index, dashed: isOnCpu(one) },
        tracked: points.filter(({ purpose }) => purpose === 'track'),
        trials: points.filter(({ purpose }) => purpose === 'trial'),
      };
    }),
  );
}

/** @param {Entry[]} entries */
export function byDevice(entries) {
  return [...groupBy(entries, ({ device }) => device)];
}

/**
 * The entry's mark and name, leading to one of its results.
 * @param {Entry} entry
 * @param {Point} point
 * @param {string} list tells apart the links that several tables have to one result
 */
export function resultLink({ mark, label }, { result }, list) {
  const attributes = { href: href(['results', result]), 'data-key': `${list}-${result}` };
  return h('span', { class: 'marked' }, swatch(mark), h('a', attributes, userText(label)));
}
