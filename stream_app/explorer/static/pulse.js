// Follows the event's status, and says truly whether it is live, quiet or out of reach.

import { ask, busyFrame } from "./api.js";
import { DAY, MINUTE, SECOND } from "./clock.js";
import { byId, fill, number } from "./dom.js";
import { trouble } from "./trouble.js";

const POLL_MS = 1500;
const PATIENCE_MS = 5 * SECOND;
const LIVE_MS = 15 * SECOND;

export const pause = (ms = POLL_MS) => new Promise((resolve) => setTimeout(resolve, ms));

const isRecent = (time) => Date.parse(time) <= Date.now() && Date.now() - Date.parse(time) < DAY;

function lapse(ms) {
  if (ms < MINUTE) return `${5 * Math.floor(ms / (5 * SECOND))}\u00a0s`;
  return ms < 120 * MINUTE ? `${Math.floor(ms / MINUTE)} min` : `${Math.floor(ms / (60 * MINUTE))} h`;
}

/** `event` is {status, version, beat, busy, grew}. A new version is any change to the posts or the model. */
export class Pulse {
  /** `heard()` is called after each status. */
  constructor(heard) {
    Object.assign(this, { heard, event: null });
    setInterval(() => this.show(), SECOND);
  }

  async run() {
    for (;;) {
      const began = (this.askedAt = Date.now());
      this.failure = await this.poll().catch((error) => error.message);
      this.askedAt = null;
      this.show();
      if (!this.failure) queueMicrotask(this.heard); // whatever befalls it, the polling goes on
      await pause(Math.min(PATIENCE_MS, Math.max(POLL_MS, Date.now() - began))); // leaves a busy worker time
    }
  }

  async poll() {
    const before = this.event?.status;
    const status = await ask({ kind: "status" });
    const sameStart = before?.from === status.from;
    const busy = sameStart || !status.posts ? this.event?.busy : await busyFrame();
    if (before && status.posts > before.posts) this.grewAt = Date.now();
    const version = JSON.stringify({ ...status, pending: 0, absorbed_offsets: null });
    const isSilent = status.posts === before?.posts && (this.grewAt || isRecent(status.now));
    // The frame is empty: only the state of the feed is wanted.
    this.feed = isSilent ? (await ask({ kind: "alerts", frame: [0, 0] })).feed : null;
    this.heardAt = Date.now();
    this.event = { status, version, beat: this.heardAt, busy, grew: Boolean(this.grewAt) };
    this.firstAt ??= this.heardAt;
  }

  show() {
    const late = this.event && this.askedAt && Date.now() - this.askedAt > PATIENCE_MS;
    const cause = this.failure ?? (late && "The explorer is not answering.");
    const age = this.event ? ` What you see is ${lapse(Date.now() - this.heardAt + POLL_MS)} old.` : "";
    trouble("server", cause && `${cause}${age} The page keeps trying.`);
    const [state, text] = this.state() ?? [];
    Object.assign(fill(byId("live"), text), { hidden: !text, className: state });
  }

  /** Nothing, for an event that has long been over. */
  state() {
    if (!this.event?.status.posts) return null;
    const { now, pending, absorbed_offsets: offsets } = this.event.status;
    const sinceLatest = Date.now() - Date.parse(now);
    const recent = isRecent(now);
    if (!this.grewAt && !recent && !Object.keys(offsets).length) return null;
    if (document.body.matches(".stalled")) return ["quiet", "Not updating"];
    if (this.feed === "ended") return ["quiet", "The feed has ended"];
    if (this.feed === "stopped") return ["quiet", "Not being followed"];
    const silence = this.grewAt ? Date.now() - this.grewAt : recent ? sinceLatest : Date.now() - this.firstAt;
    if (silence >= LIVE_MS) return ["quiet", `No new posts for ${lapse(silence)}`];
    if (!this.grewAt && !recent) return null;
    return ["live", pending > 1000 ? `Live, ${number(pending)} posts behind` : "Live"];
  }
}
