// The heat map of topics by time, with its axis, its rows' names, its legend and its choice of rows.

import { timeTicks } from "./axes.js";
import { button, counted, el, fill, linkButton, notice } from "./dom.js";
import { heatFigure } from "./heat-figure.js";
import { oneTabStop } from "./keys.js";
import { Plot } from "./plot.js";
import { COLOURS, matches, nameOf, steadyOrder, storyRows } from "./story.js";
import { Surface } from "./surface.js";
import { palette } from "./theme.js";

const usualRows = () => (innerWidth < 700 ? 12 : 24);

export class HeatMap {
  /** `onCell(topic, frame)` and `onTopic(topic)` take clicks, and `onChange({all_rows | colour})` the controls. */
  constructor({ onCell, onTopic, onChange, select, preview }) {
    Object.assign(this, { onTopic, rows: [], frame: null, topic: null });
    this.plot = new Plot((figure) => this.fit(figure));
    this.surface = new Surface("Heat map", {
      describe: (cell, dragged) => (dragged ? [this.shown.clock.frame(dragged)] : this.describe(cell)),
      pick: (cell) => onCell(this.rows[cell.row].topic, this.surface.frameOf(cell)),
      select,
      preview,
    });
    this.axis = el("div.axis", { "aria-hidden": "true" });
    this.names = el("div.names", { role: "toolbar", "aria-orientation": "vertical", "aria-label": "Topics" });
    this.chart = el("div.chart", {}, this.plot.node, this.surface.node, this.names);
    this.empty = el("div");
    this.more = linkButton("", () => onChange({ all_rows: !this.shown.all_rows }));
    this.colour = el(
      "select",
      { "aria-label": "Colour by", onchange: () => onChange({ colour: this.colour.value }) },
      Object.entries(COLOURS).map(([value, { title }]) => el("option", { value }, title)),
    );
    this.ramp = el("span");
    const legend = el(
      "span.legend",
      {},
      this.colour,
      this.ramp,
      el("span", {}, el("i.quiet"), "other posts"),
    );
    const under = el("div.under", {}, this.more, legend);
    this.node = el("div", {}, this.axis, el("div.rows", {}, this.chart), this.plot.paper, this.empty, under);
  }

  /** `shown` is {grid, clock, search, all_rows, colour}. If `steady`, it is the last one with more posts. */
  draw(shown, { steady = false } = {}) {
    const { grid, search, all_rows: allRows, colour } = (this.shown = shown);
    const colouring = COLOURS[colour];
    const all = grid.rows.map((row) => ({ ...row, cells: colouring.cells(row, grid) }));
    const found = all.filter((row) => matches(row, search));
    const wanted = storyRows(found, allRows ? found.length : usualRows(), this.topic);
    const rows = (this.rows = steady ? this.steadied(wanted, all) : wanted);
    this.chart.hidden = this.axis.hidden = !rows.length;
    const why = all.length
      ? `No topic has “${search}” among its top terms. The search at the top looks in the posts.`
      : "No topic has posts here.";
    fill(this.empty, !rows.length && notice(why));
    this.more.hidden = found.length <= usualRows();
    fill(this.more, allRows ? `Show the ${usualRows()} that stand out` : `Show all ${found.length} topics`);
    this.colour.value = colour;
    this.plot.draw(
      rows.length ? (look) => heatFigure({ ...shown, rows, colouring, frame: this.frame }, look) : null,
    );
  }

  /** Rows do not move under the pointer or the keys. One whose posts have left the frame stays, empty. */
  steadied(wanted, all) {
    const topics = (rows) => rows.map(({ topic }) => topic);
    const frozen = this.chart.matches(":hover, :has(:focus-visible)");
    const silent = { counts: this.shown.grid.volume.map(() => 0), cells: [] };
    const byTopic = new Map(
      [...this.rows.map((row) => ({ ...row, ...silent })), ...all].map((row) => [row.topic, row]),
    );
    return steadyOrder(topics(this.rows), topics(wanted), { frozen, chosen: this.topic }).map((topic) =>
      byTopic.get(topic),
    );
  }

  /** Mark the chosen frame and topic; either may be null. A topic that has no row gets one. */
  show(frame, topic) {
    const isNew = topic !== this.topic;
    Object.assign(this, { frame, topic });
    const row = this.rows.findIndex((row) => row.topic === topic);
    if (isNew && topic !== null && row < 0 && this.shown) return this.draw(this.shown);
    this.surface.show(frame, row < 0 ? undefined : row);
    [...this.names.children].forEach((name, at) => name.setAttribute("aria-pressed", at === row));
  }

  fit({ layout, rowHeight, narrow }) {
    const { margin, width = this.plot.width } = layout;
    this.surface.fit(layout, this.shown.grid.edges_ms, this.rows.length);
    const name = (row, at) =>
      button(nameOf(row), () => this.onTopic(row.topic), {
        title: `Topic ${row.topic}: ${row.terms.join(" ")}`,
        "data-key": row.topic,
        style: { top: `${at * rowHeight}px` },
      });
    oneTabStop(fill(this.names, this.rows.map(name)));
    this.names.style.setProperty("--margin", `${margin.l}px`);
    this.names.classList.toggle("above", narrow);
    this.show(this.frame, this.topic);
    const tick = ({ at, text }) => el("span", { style: { left: `${this.surface.share(at) * 100}%` } }, text);
    fill(this.axis, timeTicks(this.shown, width - margin.l - margin.r).map(tick));
    this.axis.style.margin = `0 ${margin.r}px 0 ${margin.l}px`;
    const { ticks } = COLOURS[this.shown.colour];
    const background = `linear-gradient(to right, ${palette().ramp})`;
    fill(this.ramp, ticks[0][1], el("i.ramp", { style: { background } }), ticks.at(-1)[1]);
  }

  describe(cell) {
    const row = this.rows[cell.row];
    const value = row.cells.find(([at]) => at === cell.column)?.[1];
    const measure = value === undefined ? "" : `, ${COLOURS[this.shown.colour].describe(value)}`;
    return [
      counted(row.counts[cell.column], "post") + measure,
      this.shown.clock.frame(this.surface.frameOf(cell)),
      `Topic ${row.topic}: ${nameOf(row)}`,
    ];
  }
}
