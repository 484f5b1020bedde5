// Moments: their numbers, when two replies mean the same one, and the list of them under the timeline.

import { frameOf } from "./clock.js";
import { button, counted, el, fill } from "./dom.js";
import { oneTabStop } from "./keys.js";

export const MOMENTS = 20;
const FLAGS = 8;

export const termsOf = ({ terms }, count) => terms.slice(0, count).join(" ");

/** Give moments their frames, and the first few, which get flags, numbers in time order. They stay in the order given. */
export function numbered(moments, flags = FLAGS) {
  const framed = moments.map((moment) => ({ ...moment, frame: frameOf(moment) }));
  inTime(framed.slice(0, Math.min(flags, FLAGS))).forEach((moment, at) => (moment.number = at + 1));
  return framed;
}

export const inTime = (moments) => moments.toSorted((a, b) => a.frame[0] - b.frame[0]);

export const strength = (moment) => moment.post.score;

/** A moment's bounds and terms shift as posts arrive. Two overlap, and one has the other's first term. */
export function isSame(a, b) {
  const [[start, end], [otherStart, otherEnd]] = [a, b].map(frameOf);
  return (
    start <= otherEnd && otherStart <= end && (a.terms.includes(b.terms[0]) || b.terms.includes(a.terms[0]))
  );
}

/** Every moment by its time, terms and posts. The line that opens it tells of those without a flag. */
export class MomentList {
  constructor(onMoment) {
    this.onMoment = onMoment;
    this.line = el("summary");
    this.list = el("ol");
    this.node = el("details.moments", {}, this.line, this.list);
  }

  /** `flagged` are the numbers that the timeline shows. */
  draw({ moments, clock, frame }, flagged) {
    const unflagged = inTime(moments).filter(({ number }) => !flagged.includes(number));
    const count = `${moments.length < FLAGS ? "" : "The top "}${counted(moments.length, "moment")}`;
    const named = unflagged.map((moment) => termsOf(moment, 2)).join(", ");
    fill(
      this.line,
      el("b", {}, moments.length ? count : "No moment stands out"),
      named && [` · ${unflagged.length} without a flag: `, el("bdi", {}, named)],
    );
    const item = (moment) => {
      const parts = [
        el("b", {}, moment.number),
        el("time", {}, clock.stamp(moment.frame[0], frame).join(" ")),
        el("bdi", {}, termsOf(moment)),
        el("small", {}, counted(moment.posts, "post")),
      ];
      return el(
        "li",
        { "data-key": `${moment.from} ${moment.terms[0]}` },
        button(parts, () => this.onMoment(moment)),
      );
    };
    oneTabStop(fill(this.list, inTime(moments).map(item)));
  }
}
