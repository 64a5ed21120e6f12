// What is painted on a chart beside its lines.
import { chartLibrary, token } from './chart.js';
import { colourOf, shapeOf } from './marks.js';

/** @import { Painter } from './chart.js' */

export const GAP_STRIP_HEIGHT = 18;
export const FLAG_STRIP_HEIGHT = 22;

/**
 * Marks gaps above the plot, where they cannot be read as values.
 * @param {number[]} positions
 * @param {'failed' | 'excluded'} cause
 * @returns {Painter}
 */
export function gapMarks(positions, cause) {
  const isFailure = cause === 'failed';
  const look = {
    pointStyle: isFailure ? 'crossRot' : 'circle',
    radius: isFailure ? 5.5 : 4,
    borderWidth: 2,
  };
  return ({ ctx, chartArea, scales }) => {
    ctx.strokeStyle = token(isFailure ? 'bad' : 'warn');
    ctx.fillStyle = token('surface');
    ctx.lineWidth = look.borderWidth;
    for (const position of positions) {
      const x = scales.x.getPixelForValue(position);
      drawPoint(ctx, look, x, chartArea.top - GAP_STRIP_HEIGHT / 2);
    }
  };
}

/** @type {(ctx: CanvasRenderingContext2D, look: any, x: number, y: number) => void} */
const drawPoint = (ctx, look, x, y) => chartLibrary().helpers.drawPoint(ctx, look, x, y);

/**
 * Chart.js can mark some points of a line too, but then works out the look of every point apart.
 * @param {{mark: import('./marks.js').Mark, radius: number,
 *   points: {x: number, y: number | null, isPale?: boolean}[]}[]} lines
 * @returns {Painter}
 */
export function lineMarkers(lines) {
  return ({ ctx, scales }) => {
    for (const { mark, radius, points } of lines) {
      const { style, rotation, filled } = shapeOf(mark);
      const look = { pointStyle: style, rotation, radius, borderWidth: 1.5 };
      ctx.strokeStyle = token(colourOf(mark));
      ctx.fillStyle = token(filled ? colourOf(mark) : 'surface');
      ctx.lineWidth = look.borderWidth;
      for (const { x, y, isPale } of points) {
        ctx.globalAlpha = isPale ? 0.4 : 1;
        drawPoint(ctx, look, scales.x.getPixelForValue(x), scales.y.getPixelForValue(Number(y)));
      }
    }
  };
}

/**
 * @param {{colour: string, points: {x: number, low: number, high: number}[]}[]} bands
 * @returns {Painter}
 */
export function noiseBands(bands) {
  return ({ ctx, chartArea, scales: { x, y } }) => {
    ctx.beginPath();
    ctx.rect(chartArea.left, chartArea.top, chartArea.width, chartArea.height);
    ctx.clip();
    ctx.globalAlpha = 0.16;
    for (const { colour, points } of bands) {
      ctx.fillStyle = colour;
      ctx.beginPath();
      for (const point of points) {
        ctx.lineTo(x.getPixelForValue(point.x), y.getPixelForValue(point.high));
      }
      for (const point of [...points].reverse()) {
        ctx.lineTo(x.getPixelForValue(point.x), y.getPixelForValue(point.low));
      }
      ctx.fill();
    }
  };
}

/**
 * A line for each event, under a flag with its number in the list below the chart.
 * @param {{x: number, number: number, tone: string}[]} flags
 * @returns {Painter}
 */
export function eventFlags(flags) {
  const [radius, spacing] = [9, 19];
  const ordered = [...flags].sort((a, b) => a.x - b.x);
  return ({ ctx, chartArea, scales }) => {
    const y = chartArea.top - GAP_STRIP_HEIGHT - FLAG_STRIP_HEIGHT / 2 + 2;
    let taken = -Infinity;
    ctx.font = `600 11px ${token('sans')}`;
    ctx.textAlign = 'center';
    ctx.textBaseline = 'middle';
    ctx.setLineDash([3, 3]);
    for (const [index, { x, number, tone }] of ordered.entries()) {
      const pixel = scales.x.getPixelForValue(x);
      const lastWithRoom = chartArea.right - radius - (ordered.length - 1 - index) * spacing;
      taken = Math.min(Math.max(pixel, taken + spacing), lastWithRoom);
      ctx.strokeStyle = ctx.fillStyle = token(tone);
      ctx.beginPath();
      ctx.moveTo(taken, y);
      ctx.lineTo(pixel, y + 14);
      ctx.lineTo(pixel, chartArea.bottom);
      ctx.stroke();
      ctx.beginPath();
      ctx.arc(taken, y, radius, 0, 2 * Math.PI);
      ctx.fill();
      ctx.fillStyle = token('surface');
      ctx.fillText(String(number), taken, y + 0.5);
    }
  };
}
