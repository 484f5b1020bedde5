// A timeline of the whole event or of one topic, with its moments as flags that can be clicked.

import { extent } from "./axes.js";
import { button, counted, el, fill } from "./dom.js";
import { oneTabStop } from "./keys.js";
import { inTime, MomentList, termsOf } from "./moments.js";
import { Plot } from "./plot.js";
import { sum } from "./story.js";
import { Surface } from "./surface.js";
import { timelineFigure } from "./timeline-figure.js";

export class Timeline {
  /** `onMoment(moment)` takes a click on one. With `select(frame)`, any other frame can be chosen too. */
  constructor(name, { onMoment, select, preview }) {
    Object.assign(this, { onMoment, times: [], frame: null });
    this.plot = new Plot((figure) => this.fit(figure));
    this.surface = new Surface(name, {
      describe: (cell, dragged) =>
        this.describe(dragged ?? this.surface.frameOf(cell), dragged ? null : this.momentAt(cell)),
      pick: (cell) =>
        this.momentAt(cell) ? onMoment(this.momentAt(cell)) : select?.(this.surface.frameOf(cell)),
      select,
      preview,
    });
    this.flags = el("div.flags", { role: "toolbar", "aria-label": "Flags" });
    this.dots = el("div.dots", { "aria-hidden": "true" });
    this.surface.node.append(this.dots);
    this.list = onMoment && new MomentList(onMoment);
    const chart = el("div.chart", {}, this.plot.node, this.surface.node, this.flags);
    this.node = el("div", {}, chart, this.plot.paper, this.list?.node);
  }

  /** `shown` is {grid, counts, clock} and perhaps {moments, small, caption}. */
  draw(shown) {
    this.shown = { moments: [], ...shown };
    this.plot.draw((look) => timelineFigure({ ...this.shown, frame: this.frame }, look));
  }

  /** Mark the chosen frame, or none. */
  show(frame) {
    this.frame = frame;
    this.surface.show(frame);
  }

  /** Put a dot on the axis for each post. */
  markPosts(posts) {
    this.times = posts.map((post) => Date.parse(post.time));
    this.placeDots();
  }

  placeDots() {
    const { edges } = this.surface;
    const inside = this.times.filter((time) => time >= edges[0] && time < edges.at(-1));
    fill(
      this.dots,
      inside.map((time) => el("i", { style: { left: `${this.surface.share(time) * 100}%` } })),
    );
  }

  fit({ layout, flags, laneHeight }) {
    const { grid, clock, moments } = this.shown;
    this.surface.fit(layout, grid.edges_ms, 1);
    this.placeDots();
    const flagButton = (flag) => {
      const name = `Moment ${flag.number}: ${termsOf(flag)}, ${clock.frame(flag.frame)}`;
      const style = {
        left: `${flag.left}px`,
        width: `${flag.right - flag.left}px`,
        top: `${layout.margin.t - (flag.lane + 1) * laneHeight}px`,
        height: `${laneHeight}px`,
      };
      const properties = { "aria-label": name, title: name, "data-key": flag.terms[0], style };
      return button("", () => this.onMoment(flag), properties);
    };
    oneTabStop(fill(this.flags, inTime(flags).map(flagButton)));
    const flagged = flags.map(({ number }) => number);
    this.list?.draw({ moments, clock, frame: extent(grid) }, flagged);
  }

  momentAt(cell) {
    const [start, end] = this.surface.frameOf(cell);
    return this.shown.moments.find(({ number, frame }) => number && frame[0] < end && start < frame[1]);
  }

  describe([start, end], moment) {
    const { grid, counts, clock } = this.shown;
    const inside = counts.filter((_, at) => grid.edges_ms[at] >= start && grid.edges_ms[at] < end);
    return [
      counted(sum(inside), "post"),
      clock.frame([start, end]),
      moment && `Moment ${moment.number}: ${termsOf(moment)}`,
    ];
  }
}
