// What is drawn on a trend beside its lines, and the drag that zooms it.
import { CROSS_STRIP_HEIGHT, token } from './chart.js';

/** @typedef {import('chart.js').Plugin<'line'>} Plugin */

const SHORTEST_DRAG = 8;
export const FLAG_STRIP_HEIGHT = 22;

/**
 * @param {{colour: string, points: {x: number, low: number, high: number}[]}[]} bands
 * @returns {Plugin}
 */
export function noiseBands(bands) {
  return {
    id: 'bands',
    beforeDatasetsDraw({ ctx, chartArea, scales: { x, y } }) {
      ctx.save();
      ctx.beginPath();
      ctx.rect(chartArea.left, chartArea.top, chartArea.width, chartArea.height);
      ctx.clip();
      ctx.globalAlpha = 0.16;
      for (const { colour, points } of bands) {
        ctx.fillStyle = colour;
        ctx.beginPath();
        for (const point of points)
          ctx.lineTo(x.getPixelForValue(point.x), y.getPixelForValue(point.high));
        for (const point of [...points].reverse())
          ctx.lineTo(x.getPixelForValue(point.x), y.getPixelForValue(point.low));
        ctx.fill();
      }
      ctx.restore();
    },
  };
}

/**
 * A line for each event, under a flag with its number in the list below the chart.
 * @param {{x: number, number: number, tone: string}[]} flags
 * @returns {Plugin}
 */
export function eventFlags(flags) {
  return {
    id: 'events',
    beforeDatasetsDraw({ ctx, chartArea, scales }) {
      const y = chartArea.top - CROSS_STRIP_HEIGHT - FLAG_STRIP_HEIGHT / 2 + 2;
      let taken = -Infinity;
      ctx.save();
      ctx.font = `600 11px ${token('sans')}`;
      ctx.textAlign = 'center';
      ctx.textBaseline = 'middle';
      ctx.setLineDash([3, 3]);
      for (const { x, number, tone } of [...flags].sort((a, b) => a.x - b.x)) {
        const pixel = scales.x.getPixelForValue(x);
        taken = Math.max(pixel, taken + 19);
        ctx.strokeStyle = ctx.fillStyle = token(tone);
        ctx.beginPath();
        ctx.moveTo(taken, y);
        ctx.lineTo(pixel, y + 14);
        ctx.lineTo(pixel, chartArea.bottom);
        ctx.stroke();
        ctx.beginPath();
        ctx.arc(taken, y, 9, 0, 2 * Math.PI);
        ctx.fill();
        ctx.fillStyle = token('surface');
        ctx.fillText(String(number), taken, y + 0.5);
      }
      ctx.restore();
    },
  };
}

/**
 * @param {(from: number, to: number) => void} onZoom gets values of the x axis
 * @returns {Plugin}
 */
export function dragToZoom(onZoom) {
  /** @type {{from: number, to: number} | null} */
  let drag = null;
  const isLong = () => drag !== null && Math.abs(drag.to - drag.from) >= SHORTEST_DRAG;
  return {
    id: 'zoom',
    afterInit(chart) {
      const { canvas } = chart;
      canvas.addEventListener('pointerdown', ({ offsetX, pointerId }) => {
        drag = { from: offsetX, to: offsetX };
        canvas.setPointerCapture(pointerId);
      });
      canvas.addEventListener('pointermove', ({ offsetX, buttons }) => {
        if (!drag || !buttons) return;
        drag.to = offsetX;
        chart.draw();
      });
      canvas.addEventListener('pointerup', () => {
        if (!drag || !isLong()) return;
        const ends = [drag.from, drag.to].map((pixel) =>
          Number(chart.scales.x.getValueForPixel(pixel)),
        );
        onZoom(Math.min(...ends), Math.max(...ends));
      });
    },
    // The click that ends a drag is not one on a point.
    beforeEvent(_chart, { event }) {
      const endsDrag = event.type === 'click' && isLong();
      if (event.type === 'click') drag = null;
      return endsDrag ? false : undefined;
    },
    afterDraw({ ctx, chartArea }) {
      if (!drag || !isLong()) return;
      ctx.save();
      ctx.globalAlpha = 0.15;
      ctx.fillStyle = token('accent');
      ctx.fillRect(drag.from, chartArea.top, drag.to - drag.from, chartArea.height);
      ctx.restore();
    },
  };
}
