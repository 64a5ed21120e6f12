// Where a study's reading is from.
import { h } from '../../lib/dom.js';
import { formatDay, formatTime, shortCommit } from '../../lib/format.js';
import { href } from '../../lib/location.js';

/** @param {{result: number, date: string, commit?: string | null}} reading */
export function sourceLink({ result, date, commit }) {
  const title = [formatTime(date), commit && shortCommit(commit)].filter(Boolean).join(' · ');
  return h('a', { class: 'source', href: href(['results', result]), title }, formatDay(date));
}

/** @type {import('../../components/table.js').Column<Parameters<typeof sourceLink>[0]>} */
export const SOURCE_COLUMN = { title: 'Measured', cell: sourceLink };
