// Jobs and devices, as the overview and the jobs page both show them.
import { h } from '../lib/dom.js';
import { formatValue } from '../lib/format.js';
import { href } from '../lib/location.js';
import { icon } from './icons.js';
import { card, notice } from './layout.js';
import { badge, userText } from './values.js';

/** @import { Device, Job, Overview } from '../lib/types.js' */

/**
 * @param {Device[]} devices
 * @param {string | null} id
 */
export function deviceLabel(devices, id) {
  const device = devices.find((one) => one.id === id);
  if (!device) return userText(id, 20);
  return device.kind === 'cpu' ? 'CPU' : `GPU ${device.index}`;
}

/** @param {Job} job */
export function jobLink({ id, title }) {
  return h('a', { href: href(['jobs', id]) }, userText(title, 60));
}

/**
 * @param {Overview} overview
 * @param {Job[]} running
 */
export function devicesCard({ devices, gpu_problem, jobs }, running) {
  /** @param {Device} device */
  const row = (device) => {
    const job = running.find((one) => one.device === device.id);
    const waiting = jobs.waiting[device.id];
    const memory = device.memory && formatValue(device.memory, 'B', 3);
    const traits = [deviceLabel(devices, device.id), memory, waiting && `${waiting} waiting`];
    return h(
      'li',
      {},
      h('span', { class: 'emblem' }, icon(device.kind)),
      h(
        'div',
        {},
        userText(device.name),
        h(
          'div',
          { class: 'detail' },
          traits.filter(Boolean).join(' · '),
          job && [' · ', jobLink(job)],
        ),
      ),
      device.set_aside
        ? badge('bad', 'warning', 'Set aside')
        : job
          ? badge('active', 'play', 'Busy')
          : badge('plain', 'check', 'Idle'),
    );
  };
  return card(
    { title: 'Devices' },
    h('ul', { class: 'rows' }, devices.map(row)),
    devices.every(({ kind }) => kind === 'cpu') &&
      notice(
        'plain',
        'No GPU, so only CPU variants run',
        gpu_problem && userText(gpu_problem, 400),
      ),
  );
}
