// Jobs and devices, as the overview and the jobs page both show them.
import { h } from '../lib/dom.js';
import { formatValue, shorten } from '../lib/format.js';
import { href } from '../lib/location.js';
import { icon } from './icons.js';
import { card, notice } from './layout.js';
import { badge, userText } from './values.js';

/** @import { Device, Job, Overview } from '../lib/types.js' */

/**
 * The start of a UUID is enough, while the devices of one executor differ only at the end.
 * @param {string | null} id
 */
export function deviceId(id) {
  return userText(id, id?.includes(':') ? 80 : 16);
}

/** @param {Device} device */
function shortName({ id, kind, index, executor }) {
  if (executor) return id;
  return kind === 'cpu' ? 'CPU' : `GPU ${index}`;
}

/**
 * @param {Device[]} devices
 * @param {string | null} id
 */
export function deviceLabel(devices, id) {
  const device = devices.find((one) => one.id === id);
  return device ? userText(shortName(device)) : deviceId(id);
}

/**
 * For a field that chooses one, or with '' leaves that to the daemon.
 * @param {Device[]} devices
 */
export function deviceOptions(devices) {
  return [
    { value: '', label: 'The default' },
    ...devices.map((one) => ({
      value: one.id,
      label: shorten(`${shortName(one)} · ${one.name}`, 40),
    })),
  ];
}

/** @param {Job} job */
export function jobLink({ id, title }) {
  return h('a', { href: href(['jobs', id]) }, userText(title, 60));
}

/**
 * @param {Device} device
 * @param {Device[]} devices
 * @param {boolean} isBusy
 */
function standing({ set_aside, executor }, devices, isBusy) {
  if (set_aside) return badge('bad', 'warning', 'Set aside');
  if (devices.some((one) => one.problem && one.executor === executor))
    return badge('bad', 'warning', 'Unreachable');
  return isBusy ? badge('active', 'play', 'Busy') : badge('plain', 'check', 'Idle');
}

/**
 * @param {Overview} overview
 * @param {Job[]} running
 */
export function devicesCard({ devices, gpu_problem, jobs }, running) {
  /** @param {Device} device */
  const row = (device) => {
    // A cluster's device stands for any number of cards.
    const own = running.filter((one) => one.device === device.id);
    const waiting = jobs.waiting[device.id];
    const memory = device.memory && formatValue(device.memory, 'B', 3);
    const traits = [shortName(device), memory, waiting && `${waiting} waiting`];
    return h(
      'li',
      { key: device.id },
      h('span', { class: 'emblem' }, icon(device.kind)),
      h(
        'div',
        {},
        userText(device.name),
        h(
          'div',
          { class: 'detail' },
          userText(traits.filter(Boolean).join(' · '), 120),
          own.map((job) => [' · ', jobLink(job)]),
        ),
        device.problem && h('div', { class: 'detail' }, userText(device.problem, 400)),
      ),
      standing(device, devices, own.length > 0),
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
