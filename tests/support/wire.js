// What an agent sends, for tests that play a faulty one.
import { createHash } from 'node:crypto';

export const TIMELINE = '5b1e7a52-9c1d-4a58-8f6e-0d4c3b2a1908';
export const CPU = { id: 'cpu', kind: 'cpu', name: 'Far CPU', architecture: 'x86_64', memory: 1 };

/** A manifest's entry for a file with that text. */
export const fileEntry = (name, text) => ({
  name,
  hash: createHash('sha256').update(text).digest('hex'),
  size: text.length,
  executable: false,
});

export const result = (more = {}) => ({
  key: { benchmark: 'b', variant: 'v', params: '{"n":1}', metric: 'time', unit: 'ns' },
  status: 1,
  'estimate.median': '2',
  samples: Buffer.from(Float64Array.of(1, 2, 3).buffer).toString('base64'),
  detail: { check: 'passed', kernels: [{ name: 'k', total: 1 }], trace: { timeline: TIMELINE } },
  ...more,
});

/** A sound answer to a step, but for `more`, and for `side` in its first side. */
export function answer(more = {}, side = {}) {
  const sound = { device: CPU, machine: { host: 'far' }, results: [result()], build: {} };
  const ratio = { 'ratio.median': '0.5', 'ratio.low': '0.4', 'ratio.high': '0.6' };
  const compared = [{ a: result(), b: result(), verdict: 2, rounds: 3, ...ratio }];
  const sides = [
    { ...sound, ...side },
    { ...sound, failure: null, revision: { commit: 'a1' } },
  ];
  return { type: 'answer', device: CPU, report: { sides, compared, rounds: 3 }, ...more };
}

const textOf = (item) => (typeof item === 'string' ? item : JSON.stringify(item));

/** Each item is a message, or a text that is a chunk of a file. */
export const lines = (items) => items.map(textOf).join('\n');

export function frames(items) {
  const frame = (item) => {
    const size = Buffer.byteLength(textOf(item)).toString(16).padStart(8, '0');
    return `${typeof item === 'string' ? 'C' : 'M'}${size}${textOf(item)}\n`;
  };
  return `warptrend speaks here\n${items.map(frame).join('')}`;
}
