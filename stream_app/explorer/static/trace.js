// One post's trace: its earliest telling, how it spread, and the posts that seem to deny or correct it.

import { thumbnail } from "./api.js";
import { byId, counted, el, fill, notice } from "./dom.js";
import { Part } from "./part.js";
import { postList } from "./posts.js";
import { Timeline } from "./timeline.js";

export class Trace {
  /** `onPosts(posts)` hears which posts are shown, and `actions(post)` gives a post's buttons. */
  constructor(view, { onPosts, actions }) {
    Object.assign(this, { view, onPosts, actions });
    this.timeline = new Timeline("How it spread", { select: (frame) => view.set({ frame, trace: null }) });
    byId("spread").append(this.timeline.node);
    byId("spread-bar").append(this.timeline.plot.saveButtons("spread"));
    byId("untrace").onclick = () => {
      view.set({ trace: null });
      byId("panel").focus({ preventScroll: true });
    };
    this.part = new Part([byId("traced")], (...drawing) => this.draw(...drawing));
  }

  /** A trace looks through the whole event, whatever the frame and the filters: a denial may be anywhere. */
  update({ status, version }) {
    const { trace: id, tz } = this.view;
    byId("trace").hidden = !id;
    byId("listing").hidden = Boolean(id);
    if (!id) return this.part.suspend();
    if (id !== this.id) byId("panel").scrollTop = 0;
    this.id = id;
    const request = { kind: "trace", id, tz };
    this.part.update([request], { version, question: [request, status.removed] }); // it may be the one removed
  }

  draw([reply]) {
    const { post, first, challenges, timeline, note } = reply;
    const { clock } = this.view;
    const shown = [post, first, ...challenges];
    const times = shown.map(({ time }) => Date.parse(time));
    const options = {
      clock,
      thumbnail,
      actions: this.actions,
      frame: [Math.min(...times), Math.max(...times)],
    };
    const list = (posts) => postList({ posts: posts.map((post) => ({ ...post, rank: null })) }, options);
    fill(byId("traced-post"), note && notice(note), list([post]));
    fill(
      byId("first"),
      first.id === post.id ? el("p.hint", {}, "No earlier post tells this.") : list([first]),
    );
    fill(byId("spread-title"), `Told in ${counted(reply.posts, "post")}`);
    const none = el("p.hint", {}, "None was found, which does not show that it is true.");
    fill(byId("challenges"), challenges.length ? list(challenges) : none);
    this.timeline.draw({
      grid: reply,
      counts: timeline,
      clock,
      small: true,
      caption: `How post ${post.id} spread`,
    });
    this.timeline.markPosts(challenges);
    this.onPosts(shown);
  }
}
