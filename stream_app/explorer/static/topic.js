// One topic: its terms and its own timeline.

import { button, el, fill } from "./dom.js";
import { nameOf } from "./story.js";
import { Timeline } from "./timeline.js";

export class TopicCard {
  /** With `select(frame)`, a frame can be dragged on the topic's timeline. */
  constructor({ onClose, select }) {
    this.timeline = new Timeline("The topic's timeline", { select });
    this.title = el("h2");
    this.terms = el("p.terms");
    const close = button("✕", onClose, { className: "close", "aria-label": "Close the topic" });
    const bar = el("div.bar", {}, this.title, this.timeline.plot.saveButtons("topic timeline"), close);
    this.node = el("section.topic", { hidden: true }, bar, this.terms, this.timeline.node);
  }

  /** Show a topic of the grid, or hide the card if `topic` is null. */
  draw({ grid, topic, clock }) {
    if (grid === this.grid && topic === this.topic) return;
    Object.assign(this, { grid, topic });
    this.node.hidden = topic === null;
    if (topic === null) return;
    const silent = { terms: [], counts: grid.volume.map(() => 0) };
    const row = grid.rows.find((row) => row.topic === topic) ?? silent;
    fill(this.title, `Topic ${topic}`, row.name && [": ", el("bdi", {}, row.name)]);
    fill(
      this.terms,
      row.terms.map((term) => el("bdi", {}, term)),
    );
    const caption = `Topic ${topic}: ${nameOf(row)}`;
    this.timeline.draw({ grid, counts: row.counts, clock, small: true, caption });
  }
}
