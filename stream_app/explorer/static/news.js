// The alerts that were raised while the page was open: in a corner of the window, and in the tab's title.

import { MINUTE } from "./clock.js";
import { button, byId, el, fill } from "./dom.js";
import { termsOf } from "./moments.js";
import { Part } from "./part.js";

const SHOWN = 2;
const MOST = 50;

export class News {
  /** `onMoment(moment)` opens one, and `changed()` hears that `unread` may have changed. */
  constructor(view, { onMoment, changed }) {
    Object.assign(this, { view, onMoment, changed, unread: [], read: new Set() });
    this.part = new Part([], ([{ alerts }]) => this.hear(alerts));
  }

  /** Whatever the zoom, this watches the whole event. It asks nothing of one that does not grow. */
  update({ status, beat, grew }) {
    this.since ??= Date.parse(status.now) - MINUTE;
    const { filters } = this.view;
    const request = { kind: "alerts", length: MOST, frame: [this.since, null], ...filters };
    // On Kafka an alert follows its posts by a moment, so each new status is reason to ask.
    if (grew) this.part.update([request], { version: beat, question: filters });
  }

  hear(alerts) {
    const unread = alerts.filter(({ at }) => !this.read.has(Date.parse(at)));
    this.unread = unread.map((alert) => ({ ...alert, to: alert.at })).reverse();
    this.draw();
  }

  dismiss(moments) {
    for (const { at } of moments) this.read.add(Date.parse(at));
    this.unread = this.unread.filter((moment) => !moments.includes(moment));
    this.draw();
  }

  draw() {
    const { unread } = this;
    const item = (moment) => {
      const open = () => {
        this.onMoment(moment);
        this.dismiss([moment]);
      };
      const time = this.view.clock.time(Date.parse(moment.at));
      const head = el("span", {}, el("time", {}, time), el("bdi", {}, termsOf(moment)));
      return button([head, el("q", { dir: "auto" }, moment.post.text)], open, {
        "data-key": moment.at,
      });
    };
    const close = button("✕", () => this.dismiss(unread), { className: "close", "aria-label": "Dismiss" });
    const title = unread.length > 1 ? `${unread.length} new moments` : "A new moment";
    const bar = el("div.bar", {}, el("h2", {}, title), close);
    fill(byId("news"), unread.length > 0 && [bar, unread.slice(0, SHOWN).map(item)]);
    this.changed();
  }

  /** What goes before the tab's title. */
  get headline() {
    return this.unread.length ? `(${this.unread.length}) ${termsOf(this.unread[0], 3)} · ` : "";
  }
}
