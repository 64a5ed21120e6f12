// A campaign's attempts in order, with the staircase of the best so far.
import { formatRatio, formatValue, isNumber, shorten } from '../lib/format.js';
import { changeQuery } from '../lib/location.js';
import { chartElement, token, valueAxis } from './chart.js';
import { GAP_STRIP_HEIGHT, gapMarks } from './overlays.js';

/** @import { Attempt } from '../lib/campaign.js' */

const LOG_SCALE_SPAN = 8;

/** @param {Attempt[]} attempts */
export function attemptsChart(attempts) {
  const unit = attempts[0].unit ?? '';
  const measured = attempts.filter(({ value }) => isNumber(value));
  const broken = attempts.filter((attempt) => !measured.includes(attempt));
  const values = measured.map(({ value }) => Number(value));
  const log = Math.max(...values) > LOG_SCALE_SPAN * Math.min(...values);
  const last = attempts[attempts.length - 1].number;
  const steps = measured.filter(({ kept }) => kept).map(toPoint);

  const description = 'The result of each attempt, and the best so far. The log has the numbers.';
  return chartElement({
    description,
    over: [
      gapMarks(
        broken.map(({ number }) => number),
        'failed',
      ),
    ],
    config: {
      data: { datasets: [attemptMarks(measured), staircase(steps, last)] },
      options: {
        layout: { padding: { top: broken.length > 0 ? GAP_STRIP_HEIGHT : 4 } },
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
                return `${formatValue(attempt.value, unit)}: ${attempt.standing}${gain}`;
              },
            },
          },
        },
        onHover(_event, elements, chart) {
          chart.canvas.classList.toggle('clickable', elements.length > 0);
        },
        onClick(_event, [element]) {
          if (element?.datasetIndex === 0)
            changeQuery({ attempt: measured[element.index].number, note: null });
        },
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
