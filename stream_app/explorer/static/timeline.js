// A timeline of the whole event or of one topic, with its bursts as flags that can be clicked.

import { button, counted, el, fill } from "./dom.js";
import { LANE_HEIGHT, timelineFigure } from "./figures.js";
import { Plot } from "./plot.js";
import { Surface } from "./surface.js";

export class Timeline {
  /** `onBurst(burst)` takes a click on a burst. With `select(frame)`, any other frame can be chosen too. */
  constructor(name, { onBurst, select, preview }) {
    this.onBurst = onBurst;
    this.plot = new Plot((figure) => this.fit(figure));
    this.surface = new Surface(name, {
      describe: (cell, dragged) =>
        this.describe(dragged ?? this.surface.frameOf(cell), dragged ? null : this.burstAt(cell)),
      pick: (cell) =>
        this.burstAt(cell) ? onBurst?.(this.burstAt(cell)) : select?.(this.surface.frameOf(cell)),
      select,
      preview,
    });
    this.flags = el("div.flags");
    this.dots = el("div.dots", { "aria-hidden": "true" });
    this.surface.node.append(this.dots);
    this.node = el("div.chart", {}, this.plot.node, this.surface.node, this.flags);
    this.times = [];
  }

  /** `shown` is what timelineFigure takes. */
  draw(shown) {
    this.shown = shown;
    this.plot.draw((look) => timelineFigure(shown, look));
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

  fit({ layout, flags }) {
    this.surface.fit(layout, this.shown.grid.edges_ms, 1);
    this.placeDots();
    const flagButton = (flag) => {
      const name = `Burst ${flag.number}: ${flag.terms.join(" ")}, ${this.shown.clock.frame(flag.frame)}`;
      const top = layout.margin.t - (flag.lane + 1) * LANE_HEIGHT;
      const style = {
        left: `${flag.left}px`,
        width: `${flag.right - flag.left}px`,
        top: `${top}px`,
        height: `${LANE_HEIGHT}px`,
      };
      return button("", () => this.onBurst?.(flag), { "aria-label": name, title: name, style });
    };
    fill(this.flags, flags.toSorted((a, b) => a.number - b.number).map(flagButton));
  }

  burstAt(cell) {
    const [start] = this.surface.frameOf(cell);
    return this.shown.bursts.find(({ frame }) => frame[0] <= start && start < frame[1]);
  }

  describe([start, end], burst) {
    const { grid, counts, clock } = this.shown;
    const inside = counts.filter((_, at) => grid.edges_ms[at] >= start && grid.edges_ms[at] < end);
    const posts = inside.reduce((total, count) => total + count, 0);
    return [
      counted(posts, "post"),
      clock.frame([start, end], { year: false }),
      burst && `Burst ${burst.number}: ${burst.terms.join(" ")}`,
    ];
  }
}
