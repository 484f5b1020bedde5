// Moments that began while the page was open: in a corner of the window, and in the tab's title.

import { frameOf, MINUTE } from "./clock.js";
import { button, byId, el, fill } from "./dom.js";
import { isSame, MOMENTS, strength, termsOf } from "./moments.js";
import { Part, recordOf } from "./part.js";

const SHOWN = 2;
const [STRONG, TELLING] = [40, 15];

/** A moment is worth an interruption if it is strong, or among a small event's first; and no mere echo. */
export function isNotable(moment, moments) {
  const [start] = frameOf(moment);
  const drowns = (other) =>
    strength(other) > 8 * strength(moment) &&
    frameOf(other)[0] - MINUTE <= start &&
    start < frameOf(other)[0] + MINUTE;
  return strength(moment) >= (moment.post.rank <= 3 ? TELLING : STRONG) && !moments.some(drowns);
}

export class News {
  /** `onMoment(moment)` opens one, and `changed()` hears that `unread` may have changed. */
  constructor(view, { onMoment, changed }) {
    Object.assign(this, { view, onMoment, changed, unread: [] });
    this.part = new Part([], ([{ bursts }], { again }) => this.hear(bursts, again));
  }

  /** Whatever the zoom, this watches the whole event. It asks nothing of one that does not grow. */
  update({ status, version, grew }, whole) {
    this.now = Date.parse(status.now);
    this.since ??= this.now;
    const { filters } = this.view;
    const request = { kind: "bursts", length: MOMENTS, frame: whole, ...filters };
    if (grew) this.part.update([request], { version, question: filters, look: recordOf(status) });
  }

  /** An unread moment stays if a reply no longer has it, unless that may be because its post was removed. */
  hear(moments, again) {
    if (!again && this.read) this.since = this.now; // other filters have other moments, which are no news
    if (!again) this.read = [];
    const isNew = (moment) =>
      frameOf(moment)[0] >= this.since - MINUTE &&
      isNotable(moment, moments) &&
      !this.read.some((old) => isSame(old, moment));
    const isLapsed = (moment) => !moments.some((other) => isSame(other, moment));
    const kept = again && this.part.keptItsLook ? this.unread.filter(isLapsed) : [];
    this.unread = [...moments.filter(isNew), ...kept].sort((a, b) => frameOf(b)[0] - frameOf(a)[0]);
    this.draw();
  }

  dismiss(moments) {
    this.read.push(...moments);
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
      const time = this.view.clock.time(frameOf(moment)[0]);
      const head = el("span", {}, el("time", {}, time), el("bdi", {}, termsOf(moment)));
      return button([head, el("q", { dir: "auto" }, moment.post.text)], open, {
        "data-key": moment.terms[0],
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
