// A part of the page that is filled from replies. What it last drew stays until there is something newer.

import { ask } from "./api.js";
import { keepingPlace } from "./place.js";
import { trouble } from "./trouble.js";

const LONGEST_REST_MS = 4000;

/** A look that changes when posts are removed or edited (a duplicate), or the event is built anew. */
export const recordOf = (status) => `${status.removed} ${status.duplicates} ${status.first}`;

/** One at a time: a browser has few connections to a server, and the status must always find one. */
async function askInTurn(requests, signal) {
  const replies = [];
  for (const request of requests) replies.push(await ask(request, signal));
  return replies;
}

export class Part {
  /** `draw(replies, {again})` fills `nodes`; `again` says that it drew this question before. */
  constructor(nodes, draw) {
    Object.assign(this, { nodes, draw });
  }

  /** Whether what is drawn answers the present question, even if of an earlier version of the event. */
  get hasData() {
    return this.answered === this.question;
  }

  /** Whether the look is that of the last drawing of what was then the latest version. */
  get keptItsLook() {
    return this.look === this.settledLook;
  }

  /**
   * A new `question` is asked at once, and ends the one before. The same one is asked again if it failed
   * or the event's `version` is new, but only when the server has had a rest. A new `look` is drawn.
   */
  update(requests, { version, question = requests, look = null }) {
    const asking = JSON.stringify(question);
    Object.assign(this, { look, latest: version });
    if (asking !== this.question) {
      this.asking?.abort();
      this.question = asking;
      this.mark("aria-busy", true); // not for a new version: a growing event does not flicker
      this.ask(requests, version);
    } else if (version !== this.version && !this.asking && performance.now() >= this.restsUntil) {
      this.ask(requests, version);
    } else if (this.hasData) this.show(true);
  }

  /** Drop the question, and grey out the last answer. */
  suspend() {
    this.asking?.abort();
    Object.assign(this, { question: null, answered: undefined, asking: null });
    this.settle(null);
  }

  async ask(requests, version) {
    const { signal } = (this.asking = new AbortController());
    const began = performance.now();
    const outcome = await askInTurn(requests, signal).catch((error) => error);
    if (signal.aborted) return;
    this.asking = null;
    this.restsUntil = performance.now() + Math.min(LONGEST_REST_MS, performance.now() - began);
    if (outcome instanceof Error) {
      this.version = null;
      return this.settle(outcome.message + (this.hasData ? " The page shows what it last had." : ""));
    }
    const again = this.hasData;
    Object.assign(this, {
      replies: outcome,
      text: JSON.stringify(outcome),
      version,
      answered: this.question,
    });
    this.show(again);
    this.settle(null);
  }

  show(again) {
    const drawing = this.text + JSON.stringify(this.look);
    const isNew = drawing !== this.drawing;
    this.drawing = drawing;
    if (!again) this.draw(this.replies, { again });
    else if (isNew) keepingPlace(() => this.draw(this.replies, { again }));
    if (this.version === this.latest) this.settledLook = this.look;
  }

  settle(message) {
    this.mark("aria-busy", false);
    for (const node of this.nodes) node.inert = !this.hasData;
    trouble(this, message);
  }

  mark(name, value) {
    for (const node of this.nodes) node.setAttribute(name, value);
  }
}
