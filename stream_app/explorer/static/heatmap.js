// The heat map of topics by time, with its rows' names, its legend and its choice of rows.

import { button, counted, el, fill, notice } from "./dom.js";
import { heatFigure, ROW_HEIGHT } from "./figures.js";
import { Plot } from "./plot.js";
import { matches, storyRows } from "./story.js";
import { Surface } from "./surface.js";
import { palette, stops } from "./theme.js";

const usualRows = () => (innerWidth < 700 ? 14 : 24);

export class HeatMap {
  /** `onCell(topic, frame)` and `onTopic(topic)` take clicks, and `onAllRows(wanted)` the button under the map. */
  constructor({ onCell, onTopic, onAllRows, select, preview }) {
    Object.assign(this, { onTopic, rows: [] });
    this.plot = new Plot((figure) => this.fit(figure));
    this.surface = new Surface("Heat map", {
      describe: (cell, dragged) =>
        dragged ? [this.clock.frame(dragged, { year: false })] : this.describe(cell),
      pick: (cell) => onCell(this.rows[cell.row].topic, this.surface.frameOf(cell)),
      select,
      preview,
    });
    this.names = el("div.names");
    this.chart = el("div.chart", {}, this.plot.node, this.surface.node, this.names);
    this.empty = el("div");
    this.ramp = el("i.ramp");
    this.more = button("", () => onAllRows(!this.allRows), { className: "link" });
    const legend = el(
      "span.legend",
      {},
      el(
        "span",
        { title: "A bursting topic's share of the posts of all topics that burst in that interval" },
        "Significance in a burst: 0",
        this.ramp,
        "1",
      ),
      el("span", {}, el("i.quiet"), "other posts"),
    );
    this.node = el(
      "div",
      {},
      el("div.rows", {}, this.chart),
      this.empty,
      el("div.under", {}, this.more, legend),
    );
  }

  draw({ grid, clock, search, allRows }) {
    const found = grid.rows.filter((row) => matches(row, search));
    const rows = storyRows(found, allRows ? found.length : usualRows());
    Object.assign(this, { grid, clock, rows, allRows });
    this.chart.hidden = !rows.length;
    const why = grid.rows.length
      ? `No topic has “${search}” among its top terms.`
      : "No topic has posts in this frame.";
    fill(this.empty, !rows.length && notice(why));
    this.more.hidden = found.length <= usualRows();
    this.more.textContent = allRows
      ? `Show the ${usualRows()} that burst most`
      : `Show all ${found.length} topics`;
    const name = ({ topic, terms }) =>
      button(terms.join(" "), () => this.onTopic(topic), {
        title: `Topic ${topic}: ${terms.join(" ")}`,
        style: { height: `${ROW_HEIGHT}px` },
      });
    fill(this.names, rows.map(name));
    this.plot.draw(rows.length ? (look) => heatFigure({ grid, rows, clock }, look) : null);
    this.show(this.frame, this.topic);
  }

  /** Mark the chosen frame and topic; either may be null. */
  show(frame, topic) {
    Object.assign(this, { frame, topic });
    const row = this.rows.findIndex((row) => row.topic === topic);
    this.surface.show(frame, row < 0 ? undefined : row);
    [...this.names.children].forEach((name, at) => name.setAttribute("aria-pressed", at === row));
  }

  fit({ layout }) {
    this.surface.fit(layout, this.grid.edges_ms, this.rows.length);
    this.names.style.width = `${layout.margin.l}px`;
    const gradient = stops(palette().ramp).map(([share, colour]) => `${colour} ${share * 100}%`);
    this.ramp.style.background = `linear-gradient(to right, ${gradient})`;
  }

  describe(cell) {
    const { topic, terms, counts, active } = this.rows[cell.row];
    const significance = active.find(([at]) => at === cell.column)?.[1];
    return [
      counted(counts[cell.column], "post") +
        (significance === undefined ? "" : `, significance ${significance.toFixed(2)}`),
      this.clock.frame(this.surface.frameOf(cell), { year: false }),
      `Topic ${topic}: ${terms.join(" ")}`,
    ];
  }
}
