// A campaign's attempts in order, with the staircase of the best so far.
import { standingOf } from '../lib/campaign.js';
import { formatRatio, formatValue, isNumber, shorten } from '../lib/format.js';
import { changeQuery } from '../lib/location.js';
import { chartElement, crossesAbove, CROSS_STRIP_HEIGHT, token, valueAxis } from './chart.js';

/** @import { Attempt } from '../lib/campaign.js' */

const LOG_SCALE_SPAN = 8;

/**
 * @param {import('../routes.js').View} view
 * @param {Attempt[]} attempts
 */
export function attemptsChart(view, attempts) {
  const unit = attempts[0].unit ?? '';
  const measured = attempts.filter(({ value }) => isNumber(value));
  const broken = attempts.filter((attempt) => !measured.includes(attempt));
  const values = measured.map(({ value }) => Number(value));
  const log = Math.max(...values) > LOG_SCALE_SPAN * Math.min(...values);
  const last = attempts[attempts.length - 1].number;
  const steps = measured.filter(({ kept }) => kept).map(toPoint);

  const description = 'The result of each attempt, and the best so far. The log has the numbers.';
  return chartElement(view, description, {
    type: 'line',
    data: { datasets: [attemptMarks(measured), staircase(steps, last)] },
    plugins: [crossesAbove(broken.map(({ number }) => number))],
    options: {
      layout: { padding: { top: broken.length > 0 ? CROSS_STRIP_HEIGHT : 4 } },
      interaction: { mode: 'nearest', intersect: true },
      scales: { x: attemptAxis(last), y: valueAxis(unit, { log, fromZero: true }) },
      plugins: {
        tooltip: {
          filter: ({ datasetIndex }) => datasetIndex === 0,
          callbacks: {
            title: ([item]) => (item ? shorten(measured[item.dataIndex].message, 60) : ''),
            label({ dataIndex }) {
              const attempt = measured[dataIndex];
              const gain = attempt.speedup ? `, ${formatRatio(attempt.speedup)}` : '';
              return `${formatValue(attempt.value, unit)}: ${standingOf(attempt)}${gain}`;
            },
          },
        },
      },
      onHover(_event, elements, chart) {
        chart.canvas.classList.toggle('clickable', elements.length > 0);
      },
      onClick(_event, [element]) {
        if (element?.datasetIndex === 0) changeQuery({ attempt: measured[element.index].number });
      },
    },
  });
}

/** @param {Attempt} attempt */
function toPoint({ number, value }) {
  return { x: number, y: value };
}

/** @param {Attempt[]} attempts */
function attemptMarks(attempts) {
  return {
    label: 'Attempts',
    data: attempts.map(toPoint),
    showLine: false,
    pointRadius: 6,
    pointHoverRadius: 8,
    pointHitRadius: 10,
    pointBorderWidth: 2,
    pointBorderColor: attempts.map(({ kept }) => token(kept ? 'series-2' : 'muted')),
    pointBackgroundColor: attempts.map(({ kept }) => token(kept ? 'series-2' : 'surface')),
  };
}

/**
 * @param {{x: number, y: number | null}[]} steps
 * @param {number} last
 */
function staircase(steps, last) {
  return {
    label: 'Best so far',
    data: [...steps, { x: last + 0.4, y: steps.at(-1)?.y ?? null }],
    stepped: true,
    borderColor: token('series-2'),
    borderWidth: 2,
    pointRadius: 0,
    pointHitRadius: 0,
  };
}

/**
 * @param {number} last
 * @returns {import('chart.js').ScaleOptions<'linear'>}
 */
function attemptAxis(last) {
  return {
    type: 'linear',
    min: -0.4,
    max: last + 0.4,
    border: { color: token('line-strong') },
    grid: { drawOnChartArea: false, color: token('line-strong') },
    afterBuildTicks(axis) {
      axis.ticks = Array.from({ length: last + 1 }, (_, value) => ({ value }));
    },
    ticks: { maxRotation: 0, callback: (number) => number || 'Baseline' },
  };
}
