// The controls for the frame, the zoom and the scale.

import { duration, durationName } from "./clock.js";
import { button, byId, el, fill } from "./dom.js";
import { Field } from "./fields.js";
import { span, zoomedIn, zoomedOut } from "./frames.js";
import { trouble } from "./trouble.js";
import { isReversed } from "./view.js";

const LASTS = ["1m", "10m", "30m", "1h", "6h", "1d"];
const SIDES = ["from", "to"];
const OPENING = { frame: null, zoom: null, last: null, topic: null, scale: null, trace: null };

/** A button that is `disabled` would lose the focus. */
const enable = (id, enabled) => byId(id).setAttribute("aria-disabled", !enabled);

export class Controls {
  /** `grid()` returns what the charts show. */
  constructor(view, about, grid) {
    Object.assign(this, { view, about, grid });
    this.fields = SIDES.map((id, side) => new Field(byId(id), (text) => this.type(side, text)));
    byId("scale").onchange = ({ target }) => view.set({ scale: target.value || null });
    byId("last").onchange = ({ target }) =>
      view.set({ ...OPENING, topic: view.topic, last: target.value || null });
    byId("zoom-in").onclick = () => this.zoomIn();
    byId("zoom-out").onclick = () => this.zoomOut();
    byId("reset").onclick = () => view.set(OPENING);
    addEventListener("keydown", ({ key, target, ctrlKey, metaKey }) => {
      if (ctrlKey || metaKey || target.matches("input, select") || !this.frames) return;
      if (key === "+" || key === "=") this.zoomIn();
      if (key === "-") this.zoomOut();
      if (key === "Escape") view.set(view.trace ? { trace: null } : { frame: null, topic: null });
    });
  }

  /** An empty field is an open side. */
  type(side, text) {
    const { view } = this;
    const instant = text ? view.clock.parse(text) : null;
    const unread = Number.isNaN(instant) || byId(SIDES[side]).validity.badInput;
    const frame = view.frame ?? (view.last ? [this.frames.shown[0], null] : view.zoom) ?? [null, null];
    view.set({ frame: frame.with(side, unread ? null : instant), trace: null });
    const [name, end] = side ? ["To", "ends"] : ["From", "starts"];
    if (unread) trouble(this, `${name} was no whole date and time, so the frame ${end} with the event.`);
    this.typed = location.hash;
  }

  zoomIn() {
    const zoom = this.grid() && zoomedIn(this.frames, this.grid());
    if (zoom) this.zoomTo(zoom);
  }

  zoomOut() {
    if (this.isZoomed) this.zoomTo(zoomedOut(this.frames) ?? this.wholeZoom);
  }

  zoomTo(zoom) {
    this.view.set({ zoom, last: null, scale: null });
  }

  get isZoomed() {
    return `${this.frames.shown}` !== `${this.frames.whole}`;
  }

  /** An event that opens on its busy frame needs a zoom to show all of it. */
  get wholeZoom() {
    return this.event.busy ? [this.frames.whole[0], null] : null;
  }

  /** The scale to ask for: the chosen one, unless the charts have too many of its intervals. */
  get scale() {
    return this.view.scale && this.fits(this.view.scale) ? this.view.scale : null;
  }

  fits(scale) {
    return span(this.frames.shown) / duration(scale) < this.about.max_intervals - 1;
  }

  update(event, frames) {
    Object.assign(this, { event, frames });
    const { view } = this;
    const { frame, zoom, last, topic, scale, clock } = view;
    const listed = frames.chosen ?? (zoom || last ? frames.shown : frames.whole);
    this.fields.forEach((field, side) => field.show(clock.local(listed[side]).replace(/:00$/, "")));
    const useful = this.about.scales.filter(
      (one) => this.fits(one) && 2 * duration(one) <= span(frames.shown),
    );
    offer("scale", "Auto scale", useful, this.scale, (name) => `By ${name}`);
    offer("last", "Any time", LASTS, last, (name) => `Last ${name}`);
    enable("zoom-out", this.isZoomed);
    enable("reset", zoom || frame || last || scale || topic !== null);
    for (const id of SIDES) byId(id).setAttribute("aria-invalid", isReversed(frame));
    this.complain();
  }

  complain() {
    const { view } = this;
    if (isReversed(view.frame)) {
      const swap = () => button("Swap them", () => view.set({ frame: view.frame.toReversed() }));
      const offers = view.frame[0] > view.frame[1] ? [swap] : [];
      trouble(this, "The frame must end after it starts, but To is not later than From.", ...offers);
    } else if (view.unread.length) {
      const drop = () => button("OK", () => view.set({}));
      trouble(
        this,
        `The page cannot read ${view.unread.join(" and ")} in its address, and does without.`,
        drop,
      );
    } else if (view.scale && !this.scale) {
      const drop = () => button("OK", () => view.set({ scale: null }));
      trouble(this, `This frame is too long to show by ${durationName(view.scale)}; zoom in first.`, drop);
    } else if (this.typed !== location.hash) trouble(this, null);
  }
}

/** Fill a list of durations, which always has the `chosen` one. */
function offer(id, usual, choices, chosen, text) {
  const all = [...new Set([...choices, chosen])].filter(Boolean).sort((a, b) => duration(a) - duration(b));
  const option = (value) => el("option", { value, "data-key": value }, text(durationName(value)));
  const select = fill(byId(id), el("option", { value: "" }, usual), all.map(option));
  if (select.value !== (chosen ?? "")) select.value = chosen ?? "";
}
