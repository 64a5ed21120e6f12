// A chart of which a stretch can be chosen: by dragging a mouse or a finger, or with the keyboard.
import { h } from '../lib/dom.js';
import { createElement } from '../vendor/preact.js';
import { ChartView, token } from './chart.js';

/**
 * @typedef {object} Zooming
 * @property {number[]} stops the values of x that have points, in order
 * @property {(x: number) => string} describeStop
 * @property {(from: number, to: number) => void} onZoom
 * @property {() => void} onReset
 */

/** @typedef {{from: number, to: number}} Stretch values of x; `to` is the end that moves */

const SHORTEST_DRAG = 8;
const PAGES = 10;
const KEYS = 'Arrow keys move, with Shift they select, Enter zooms, and Escape zooms out.';

/** @extends {ChartView<import('./chart.js').Picture & Zooming>} */
class ZoomableChart extends ChartView {
  /** @type {Stretch | null} */
  selection = null;

  /** @type {number | null} the pixel where a drag began */
  dragStart = null;

  hasDragged = false;

  componentDidUpdate() {
    // The axis must not move under a drag. Its end draws what has arrived meanwhile.
    if (this.dragStart === null) this.catchUp();
  }

  /** @param {Stretch | null} selection */
  select(selection) {
    this.selection = selection;
    this.chart?.draw();
  }

  zoom() {
    if (!this.selection) return;
    const { from, to } = this.selection;
    this.select(null);
    this.drawn.onZoom(Math.min(from, to), Math.max(from, to));
  }

  /** @param {PointerEvent} event */
  startDrag = ({ offsetX, pointerId, button }) => {
    if (button !== 0) return;
    this.dragStart = offsetX;
    this.select(null);
    this.canvas.current.setPointerCapture(pointerId);
  };

  /** @param {PointerEvent} event */
  drag = ({ offsetX }) => {
    if (this.dragStart === null) return;
    const [from, to] = [this.dragStart, offsetX].map((pixel) =>
      Number(this.chart?.scales.x.getValueForPixel(pixel)),
    );
    this.select(Math.abs(offsetX - this.dragStart) >= SHORTEST_DRAG ? { from, to } : null);
  };

  /** @param {PointerEvent} event */
  endDrag = ({ type }) => {
    if (this.dragStart === null) return;
    this.hasDragged = this.selection !== null;
    this.dragStart = null;
    if (type === 'pointerup') this.zoom();
    this.select(null);
    this.catchUp();
  };

  /**
   * The click that ends a drag is not one on a point.
   * @param {MouseEvent} click
   */
  screenClick = (click) => {
    if (this.hasDragged) click.stopImmediatePropagation();
  };

  /** @param {KeyboardEvent} event */
  press = (event) => {
    const { stops, onReset } = this.drawn;
    const last = stops.length - 1;
    const at = this.selection ? stops.indexOf(this.selection.to) : last + 1;
    const page = Math.ceil(stops.length / PAGES);
    const moves = {
      ArrowLeft: at - 1,
      ArrowRight: at + 1,
      PageUp: at - page,
      PageDown: at + page,
      Home: 0,
      End: last,
    };
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    if (Object.hasOwn(moves, event.key)) {
      this.moveTo(
        stops[Math.max(0, Math.min(last, Reflect.get(moves, event.key)))],
        event.shiftKey,
      );
    } else if (event.key === 'Enter') {
      this.zoom();
    } else if (event.key === 'Escape') {
      if (!this.selection) onReset();
      this.select(null);
    } else {
      return;
    }
    event.preventDefault();
  };

  /**
   * @param {number} to
   * @param {boolean} isExtending
   */
  moveTo(to, isExtending) {
    const from = isExtending ? (this.selection?.from ?? to) : to;
    const ends = from === to ? [to] : [Math.min(from, to), Math.max(from, to)];
    this.select({ from, to });
    this.setState({ said: ends.map(this.drawn.describeStop).join(' to ') });
  }

  /** @type {import('./chart.js').Painter} */
  paintSelection = ({ ctx, chartArea, scales }) => {
    if (!this.selection) return;
    const [from, to] = [this.selection.from, this.selection.to].map((x) =>
      scales.x.getPixelForValue(x),
    );
    ctx.fillStyle = token('accent');
    ctx.fillRect(to - 1, chartArea.top, 2, chartArea.height);
    ctx.globalAlpha = 0.15;
    ctx.fillRect(from, chartArea.top, to - from, chartArea.height);
  };

  paintersOver() {
    return [...super.paintersOver(), this.paintSelection];
  }

  attributes() {
    return {
      role: 'application',
      'aria-label': `${this.props.description} ${KEYS}`,
      tabindex: 0,
      onpointerdown: this.startDrag,
      onpointermove: this.drag,
      onpointerup: this.endDrag,
      onpointercancel: this.endDrag,
      onclick: this.screenClick,
      onkeydown: this.press,
      onblur: () => this.dragStart === null && this.select(null),
    };
  }

  render() {
    const said = this.selection && Reflect.get(this.state, 'said');
    const hint = h(
      'p',
      { class: 'key-hint detail' },
      h('strong', { role: 'status' }, said),
      ' ',
      KEYS,
    );
    return h('div', { class: 'zoomable' }, super.render(), hint);
  }
}

/** @param {import('./chart.js').Picture & Zooming} picture */
export function zoomableChart(picture) {
  return createElement(ZoomableChart, picture);
}
