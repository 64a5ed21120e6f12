// Summaries that several topics print.

export function quantile(values, fraction) {
  const sorted = [...values].sort((a, b) => a - b);
  const position = fraction * (sorted.length - 1);
  const [below, above] = [sorted[Math.floor(position)], sorted[Math.ceil(position)]];
  return below + (above - below) * (position % 1);
}

export function formatTime(ns) {
  const units = { s: 1e9, ms: 1e6, µs: 1e3 };
  const [unit, size] = Object.entries(units).find(([, size]) => ns >= size) ?? ['ns', 1];
  return `${Number((ns / size).toPrecision(3))} ${unit}`;
}
