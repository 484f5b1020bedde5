// What the page shows, kept in the address's fragment so that it can be shared and the Back button works.

import { Clock, iso } from "./clock.js";

const FRAMES = { frame: ["from", "to"], zoom: ["zoom_from", "zoom_to"] };

function isZone(name) {
  try {
    return Boolean(new Clock(name));
  } catch {
    return false;
  }
}

export class View {
  /** `about` is the server's; `changed()` is called after each change. */
  constructor(about, changed) {
    const oneOf = (choices) => (text) => (choices.includes(text) ? text : undefined);
    const whole = (low, high) => (text) =>
      /^\d+$/.test(text) && text >= low && text <= high ? +text : undefined;
    const flag = (text) => text === "true";
    /** Each field's default, and how it is read. What cannot be read counts as left out. */
    this.fields = {
      show: ["summary", oneOf(["summary", "posts", "compare"])],
      topic: [null, whole(0, 1e6)],
      length: [10, whole(1, about.max_length)],
      method: [about.methods[0], oneOf(about.methods)],
      methods: [
        ["moments", "paper", "popular"],
        (text) => about.methods.filter((name) => text.split(",").includes(name)),
      ],
      pictures: [false, flag],
      scale: [null, (text) => (/^\d+[mhd]$/.test(text) ? text : undefined)],
      all_rows: [false, flag],
      search: ["", String],
      tz: [isZone(about.tz) ? about.tz : "UTC", (text) => (isZone(text) ? text : undefined)],
    };
    this.changed = changed;
    this.read();
    addEventListener("popstate", () => {
      this.read();
      changed();
    });
  }

  read() {
    const given = new URLSearchParams(location.hash.slice(1));
    for (const [name, [usual, parse]] of Object.entries(this.fields)) {
      this[name] = (given.has(name) ? parse(given.get(name)) : undefined) ?? usual;
    }
    if (this.clock?.zone !== this.tz) this.clock = new Clock(this.tz);
    for (const [name, sides] of Object.entries(FRAMES)) {
      const [start, end] = sides.map((side) => this.clock.parse(given.get(side) ?? ""));
      this[name] = start < end ? [start, end] : null;
    }
  }

  /** Change some fields. A `slight` change, such as a typed letter, adds no step to the history. */
  set(changes, { slight = false } = {}) {
    const next = { ...this, ...changes };
    const pairs = [
      ...Object.entries(FRAMES).flatMap(
        ([name, sides]) => next[name]?.map((at, side) => [sides[side], iso(at)]) ?? [],
      ),
      ...Object.entries(this.fields).flatMap(([name, [usual]]) =>
        `${next[name]}` === `${usual}` ? [] : [[name, next[name]]],
      ),
    ];
    const fragment = `${new URLSearchParams(pairs)}`.replace(/%(3A|2C|2F)/g, decodeURIComponent);
    const same = fragment === location.hash.slice(1);
    history[slight || same ? "replaceState" : "pushState"](
      null,
      "",
      fragment ? `#${fragment}` : location.pathname,
    );
    this.read();
    this.changed();
  }
}
