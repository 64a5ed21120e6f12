import { h } from '../lib/dom.js';

const RING = 'M2 8a6 6 0 1012 0A6 6 0 102 8';

const PATHS = {
  check: 'M3 8.5l3.5 3.5L13 4.5',
  cross: 'M4 4l8 8M12 4l-8 8',
  up: 'M8 13V3M4 7l4-4 4 4',
  down: 'M8 3v10M4 9l4 4 4-4',
  bolt: 'M9 1.5L3.5 9H8l-1 5.5L12.5 7H8z',
  clock: `${RING}M8 5v3l2 1.5`,
  warning: 'M8 2l6.5 11.5h-13zM8 6.5v3M8 11.5v.01',
  wave: 'M1.5 8c2-6 4-6 6.5 0s4.5 6 6.5 0',
  minus: `${RING}M5.5 8h5`,
  play: 'M5 3l8 5-8 5z',
  info: `${RING}M8 7.5V11M8 5v.01`,
  cpu: 'M4 4h8v8H4zM6.5 1.5V4M9.5 1.5V4M6.5 12v2.5M9.5 12v2.5M1.5 6.5H4M1.5 9.5H4M12 6.5h2.5M12 9.5h2.5',
  gpu: 'M1.5 2.5v11M1.5 4h13v7h-13M8.5 7.5a1.5 1.5 0 103 0 1.5 1.5 0 10-3 0M5 11v2h5v-2',
  moon: 'M13.5 9.5A6 6 0 016.5 2.5a6 6 0 107 7z',
  sun: 'M5 8a3 3 0 106 0 3 3 0 10-6 0M8 1v1M8 14v1M1 8h1M14 8h1M3 3l.7.7M13 13l-.7-.7M3 13l.7-.7M13 3l-.7.7',
};

/** @typedef {keyof typeof PATHS} IconName */

/** @param {IconName} name */
export function icon(name) {
  const attributes = { class: 'icon', viewBox: '0 0 16 16', 'aria-hidden': 'true' };
  return h('svg', attributes, h('path', { d: PATHS[name] }));
}
