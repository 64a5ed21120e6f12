// A series is told apart by its colour and its shape together, the same in charts and in tables.
import { h } from '../lib/dom.js';

/** @typedef {{index: number, dashed: boolean}} Mark */

const COLOURS = 8;

/**
 * Seven shapes against eight colours give 56 different pairs.
 * @type {{style: import('chart.js').PointStyle, rotation: number, path: string, filled: boolean}[]}
 */
const SHAPES = [
  { style: 'circle', rotation: 0, filled: true, path: 'M10 7a4 4 0 108 0 4 4 0 10-8 0' },
  { style: 'triangle', rotation: 0, filled: true, path: 'M14 2.5l4.5 8h-9z' },
  { style: 'rect', rotation: 0, filled: true, path: 'M10.5 3.5h7v7h-7z' },
  { style: 'rectRot', rotation: 0, filled: false, path: 'M14 2l5 5-5 5-5-5z' },
  { style: 'triangle', rotation: 180, filled: true, path: 'M14 11.5l4.5-8h-9z' },
  { style: 'circle', rotation: 0, filled: false, path: 'M10 7a4 4 0 108 0 4 4 0 10-8 0' },
  { style: 'rectRot', rotation: 0, filled: true, path: 'M14 2l5 5-5 5-5-5z' },
];

export const DASH = [5, 4];

/** @param {Mark} mark */
export function shapeOf({ index }) {
  return SHAPES[index % SHAPES.length];
}

/**
 * The name of a colour in tokens.css, and of the class that paints with it.
 * @param {Mark} mark
 */
export function colourOf({ index }) {
  return `series-${index % COLOURS}`;
}

/** @param {Mark} mark */
export function swatch(mark) {
  const shape = shapeOf(mark);
  return h(
    'svg',
    { class: `swatch ${colourOf(mark)}`, viewBox: '0 0 28 14', 'aria-hidden': 'true' },
    h('path', { d: 'M0 7h28', 'stroke-dasharray': mark.dashed && '4 2' }),
    h('path', { d: shape.path, class: shape.filled ? 'filled' : 'hollow' }),
  );
}
