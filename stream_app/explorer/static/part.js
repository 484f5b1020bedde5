// A part of the page that is filled from replies, with its loading and error states.

import { ask } from "./api.js";
import { button, el, fill } from "./dom.js";

export class Part {
  /** `draw(replies)` fills `node`, and `onError()` may clear what lies outside it. */
  constructor(node, draw, onError = () => {}) {
    Object.assign(this, { node, draw, onError });
    this.error = el("p.error", { role: "alert", hidden: true });
    node.before(this.error);
  }

  /**
   * Ask, unless the same was asked of the same `version` of the event, and draw, unless the replies and the
   * `look` are those already drawn. Replies that a later question has overtaken are dropped.
   */
  async update(requests, { version, look = null }) {
    const question = JSON.stringify(requests);
    if (question !== this.question || version !== this.version) {
      if (question !== this.question) this.node.setAttribute("aria-busy", true); // a growing event does not flicker
      Object.assign(this, { question, version, asked: Promise.all(requests.map(ask)) });
    }
    const turn = (this.turn = {});
    try {
      const replies = await this.asked;
      if (turn !== this.turn) return;
      this.node.hidden = false;
      this.error.hidden = true;
      const drawing = JSON.stringify([replies, look]);
      if (drawing !== this.drawing) this.draw(replies);
      this.drawing = drawing;
    } catch (error) {
      if (turn !== this.turn) return;
      this.question = this.drawing = null;
      this.node.hidden = true;
      this.error.hidden = false;
      fill(
        this.error,
        error.message,
        button("Try again", () => this.update(requests, { version, look })),
      );
      this.onError();
    }
    this.node.setAttribute("aria-busy", false);
  }
}
