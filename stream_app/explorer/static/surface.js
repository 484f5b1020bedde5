// The layer over a chart that takes the pointer and the keys. A cell is {column, row}; a timeline has one row.

import { el, fill } from "./dom.js";

const DRAG_PIXELS = 5;
const clamp = (value, count) => Math.max(0, Math.min(count - 1, value));
const percent = (share) => `${share * 100}%`;

export class Surface {
  /**
   * `describe(cell)` returns the lines of hover text, and `pick(cell)` takes a click. If there is a
   * `select(frame)`, it takes a drag, and `preview(frame)` hears of the drag while it lasts.
   */
  constructor(name, { describe, pick, select, preview = (frame) => this.mark(frame) }) {
    Object.assign(this, { describe, pick, select, preview, edges: [0, 1], rows: 1 });
    this.band = el("div.band", { hidden: true });
    this.cursor = el("div.cursor", { hidden: true });
    this.tip = el("div.tip", { hidden: true, role: "status" });
    const keys = `Arrow keys move, ${select ? "Shift and arrows select, " : ""}Enter opens.`;
    const handlers = {
      onpointerdown: (event) => this.press(event),
      onpointermove: (event) => this.move(event),
      onpointerup: (event) => this.release(event),
      onpointercancel: () => this.cancel(),
      onpointerleave: () => this.point(null),
      onblur: () => this.cancel(),
      onkeydown: (event) => this.key(event),
    };
    const access = { tabIndex: 0, role: "application", "aria-label": `${name}. ${keys}` };
    this.node = el("div.surface", { ...access, ...handlers }, this.band, this.cursor, this.tip);
    this.node.classList.toggle("selectable", Boolean(select));
    addEventListener("scroll", () => this.cell && !this.tip.hidden && this.placeTip(), { capture: true });
  }

  /** Cover the plot area of a figure whose columns have these edges. */
  fit({ margin }, edges, rows) {
    Object.assign(this, { edges, rows });
    this.node.style.inset = `${margin.t}px ${margin.r}px ${margin.b}px ${margin.l}px`;
    if (this.anchor === undefined) this.mark(this.frame, this.row);
    if (!this.cell) return;
    const cell = { column: clamp(this.cell.column, edges.length - 1), row: clamp(this.cell.row, rows) };
    this.point(this.pointer ? this.cellAt(this.pointer) : cell, { tip: !this.tip.hidden });
  }

  /** Where an instant lies, from 0 at the left to 1 at the right. */
  share(instant) {
    return Math.max(0, Math.min(1, (instant - this.edges[0]) / (this.edges.at(-1) - this.edges[0])));
  }

  /** Show the chosen frame, or none, in one row or all. */
  show(frame, row) {
    Object.assign(this, { frame, row });
    if (this.anchor === undefined) this.mark(frame, row);
  }

  mark(frame, row) {
    this.band.hidden = !frame || this.share(frame[0]) === this.share(frame[1]);
    if (frame) this.cover(this.band, frame, row);
  }

  cover(node, [start, end], row) {
    const [top, height] = row === undefined ? [0, 1] : [row / this.rows, 1 / this.rows];
    const [left, width] = [this.share(start), this.share(end) - this.share(start)];
    Object.assign(node.style, {
      left: percent(left),
      width: percent(width),
      top: percent(top),
      height: percent(height),
    });
  }

  frameOf({ column }) {
    return [this.edges[column], this.edges[column + 1]];
  }

  /** The whole intervals from the anchor's to the cell's. The anchor is a frame, as a live grid grows meanwhile. */
  dragged(cell) {
    const [start, end] = this.frameOf(cell);
    return [Math.min(start, this.anchor[0]), Math.max(end, this.anchor[1])];
  }

  cellAt({ clientX, clientY }) {
    const box = this.node.getBoundingClientRect();
    const instant = this.edges[0] + ((clientX - box.left) / box.width) * (this.edges.at(-1) - this.edges[0]);
    const column = this.edges.findLastIndex((edge) => edge <= instant);
    const row = Math.floor(((clientY - box.top) / box.height) * this.rows);
    return { column: clamp(column, this.edges.length - 1), row: clamp(row, this.rows) };
  }

  point(cell, { tip = true } = {}) {
    this.cell = cell;
    this.cursor.hidden = !cell;
    this.tip.hidden = !cell || !tip;
    if (!cell) return;
    this.cover(this.cursor, this.frameOf(cell), cell.row);
    const frame = this.anchor === undefined ? null : this.dragged(cell);
    if (frame) this.preview(frame);
    fill(
      this.tip,
      this.describe(cell, frame).map((line) => line && el("div", {}, line)),
    );
    this.placeTip();
  }

  placeTip() {
    const box = this.cursor.getBoundingClientRect();
    if (box.bottom < 0 || box.top > innerHeight) this.tip.hidden = true;
    const [width, height] = [this.tip.offsetWidth, this.tip.offsetHeight];
    const left =
      box.right + width + 24 < document.documentElement.clientWidth ? box.right + 12 : box.left - width - 12;
    Object.assign(this.tip.style, {
      left: `${Math.max(4, left)}px`,
      top: `${Math.max(4, Math.min(box.top, innerHeight - height - 4))}px`,
    });
  }

  press(event) {
    if (event.button) return;
    this.node.setPointerCapture(event.pointerId);
    this.pressed = { x: event.clientX, frame: this.frameOf(this.cellAt(event)) };
  }

  move(event) {
    if (this.select && this.pressed && Math.abs(event.clientX - this.pressed.x) >= DRAG_PIXELS) {
      this.anchor = this.pressed.frame;
    }
    this.pointer = event;
    this.point(this.cellAt(event));
  }

  release(event) {
    if (this.pressed) this.choose(this.cellAt(event));
  }

  choose(cell) {
    const frame = this.anchor && this.dragged(cell);
    this.cancel();
    if (frame) this.select(frame);
    else this.pick(cell);
    this.point(cell, { tip: false });
  }

  cancel() {
    if (this.anchor) this.preview(this.frame);
    this.anchor = this.pressed = undefined;
    this.point(null);
  }

  key(event) {
    const columns = this.edges.length - 1;
    const cell = this.cell ?? { column: 0, row: 0 };
    const moves = {
      ArrowLeft: [-1, 0],
      ArrowRight: [1, 0],
      ArrowUp: [0, -1],
      ArrowDown: [0, 1],
      PageUp: [-10, 0],
      PageDown: [10, 0],
      Home: [-columns, 0],
      End: [columns, 0],
    };
    const move = moves[event.key];
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    if (move) {
      this.pointer = null;
      if (event.shiftKey && this.select) this.anchor ??= this.frameOf(cell);
      else this.cancel();
      this.point({
        column: clamp(cell.column + move[0], columns),
        row: clamp(cell.row + move[1], this.rows),
      });
      this.cursor.scrollIntoView({ block: "nearest" });
      this.point(this.cell); // the hover text follows the scrolling
    } else if (event.key === "Enter" || event.key === " ") this.choose(cell);
    else if (event.key === "Escape" && this.anchor) this.cancel();
    else return;
    event.preventDefault();
    event.stopPropagation();
  }
}
