// What the page shows, kept in the address's fragment so that it can be shared and the Back button works.

import { Clock, DAY, isDuration, iso } from "./clock.js";

const FRAMES = { frame: ["from", "to"], zoom: ["zoom_from", "zoom_to"] };
const KEEP_THE_PAGE = ["offset", "trace", "tz", "search", "all_rows", "colour", "scale"];
export const LISTS = ["author", "not_author", "lang"];

/** A zone's name as the server spells it, whatever its case. */
function zoneName(text) {
  try {
    const known = new Clock(text).format.resolvedOptions().timeZone;
    if (!/^[a-z]/i.test(known)) return undefined;
    return known.toLowerCase() !== text.toLowerCase() && /^[A-Z][a-z]+\/[A-Z][a-z]/.test(text) ? text : known;
  } catch {
    return undefined;
  }
}

/** Each field's default, and how it is read: as undefined, if it cannot be. */
function fields(about) {
  const oneOf = (choices) => (text) => (choices.includes(text) ? text : undefined);
  const whole = (low, high) => (text) =>
    /^\d+$/.test(text) && text >= low && text <= high ? +text : undefined;
  const flag = (text) => text === "true";
  const lasting = (text) => (isDuration(text) ? text : undefined);
  const words = (text) => text.trim() || null;
  return {
    last: [null, lasting],
    match: [null, words],
    about: [null, words],
    show: ["summary", oneOf(["summary", "posts", "compare"])],
    sort: ["weight", oneOf(["weight", "earliest", "latest", "reposts"])],
    offset: [0, whole(0, 1e12)],
    trace: [null, words],
    topic: [null, whole(0, 1e6)],
    length: [10, whole(1, about.max_length)],
    method: [about.methods[0], oneOf(about.methods)],
    methods: [
      ["moments", "paper", "popular"],
      (text) => about.methods.filter((name) => text.split(",").includes(name)),
    ],
    pictures: [false, flag],
    scale: [null, lasting],
    colour: ["rise", oneOf(["rise", "significance"])],
    all_rows: [false, flag],
    search: ["", String],
    tz: [zoneName(about.tz) ?? "UTC", zoneName],
  };
}

/** Each field is a property. `frame` and `zoom` are null, or [start, end] with null for an open side. */
export class View {
  /** `about` is the server's; `changed()` is called after each change. */
  constructor(about, changed) {
    Object.assign(this, { fields: fields(about), changed });
    this.read();
    addEventListener("popstate", () => {
      this.typed = null;
      this.read();
      changed();
    });
  }

  /** `event` is the event's frame. If that is at most a day, it gives a bare time of day its date. */
  read(event = this.event) {
    const given = new URLSearchParams(location.hash.slice(1));
    const unread = [];
    const value = (name, parse) => {
      const found = given.has(name) ? parse(given.get(name)) : null;
      if (found === undefined || Number.isNaN(found)) unread.push(`${name}=${given.get(name).slice(0, 40)}`);
      return Number.isNaN(found) ? null : found;
    };
    for (const [name, [usual, parse]] of Object.entries(this.fields))
      this[name] = value(name, parse) ?? usual;
    for (const name of LISTS) this[name] = [...new Set(given.getAll(name).filter((text) => text.trim()))];
    if (this.clock?.zone !== this.tz) this.clock = new Clock(this.tz);
    const near = event && event[1] - event[0] <= DAY ? (event[0] + event[1]) / 2 : undefined;
    for (const [name, sides] of Object.entries(FRAMES)) {
      const frame = sides.map((side) => value(side, (text) => (text ? this.clock.parse(text, near) : null)));
      this[name] = frame.every((side) => side === null) ? null : frame;
    }
    if (isReversed(this.zoom)) this.zoom = this.zoom[0] > this.zoom[1] ? this.zoom.toReversed() : null;
    Object.assign(this, { event, unread });
  }

  /** Change some fields, as a step of the history. Letters `typed` in a row into one field are one step. */
  set(changes, { typed = null } = {}) {
    const next = { ...this, ...changes };
    if (Object.keys(changes).some((name) => !KEEP_THE_PAGE.includes(name))) next.offset = 0;
    const pairs = [
      ...Object.entries(FRAMES).flatMap(([name, sides]) =>
        (next[name] ?? []).flatMap((at, side) => (at === null ? [] : [[sides[side], iso(at)]])),
      ),
      ...Object.entries(this.fields).flatMap(([name, [usual]]) =>
        next[name] === usual || (usual !== null && `${next[name]}` === `${usual}`)
          ? []
          : [[name, next[name]]],
      ),
      ...LISTS.flatMap((name) => [...new Set(next[name])].map((text) => [name, text])),
    ];
    const fragment = `${new URLSearchParams(pairs)}`.replace(/%(3A|2C|2F)/g, decodeURIComponent);
    const sameStep = fragment === location.hash.slice(1) || (typed && typed === this.typed);
    history[sameStep ? "replaceState" : "pushState"](null, "", fragment ? `#${fragment}` : location.pathname);
    this.typed = typed;
    this.read();
    this.changed();
  }

  /** The fields of a request that say which posts count. */
  get filters() {
    const { match, author, not_author, lang, tz } = this;
    return { match, author, not_author, lang, tz };
  }

  /** The fields of a request that name the zoom, which `last` makes a moving one. */
  get zoomed() {
    return this.last ? { last: this.last } : { frame: this.zoom };
  }

  /** The same for the listed posts: the chosen frame, or else the zoom. */
  get chosen() {
    return this.frame ? { frame: this.frame } : this.zoomed;
  }
}

export const isReversed = (frame) => Boolean(frame) && !frame.includes(null) && frame[0] >= frame[1];
