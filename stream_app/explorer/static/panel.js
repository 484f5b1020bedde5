// The posts of the chosen frame and topic: a summary, the heaviest posts, or methods side by side.

import { rendered, thumbnail } from "./api.js";
import { frameOf } from "./clock.js";
import { button, byId, download, el, fill, linkButton, notice, number } from "./dom.js";
import { Field } from "./fields.js";
import { followed } from "./followed.js";
import { Part, recordOf } from "./part.js";
import { postsBeingRead } from "./place.js";
import { postList } from "./posts.js";
import { trouble } from "./trouble.js";
import { isReversed } from "./view.js";

export class Panel {
  /** `onPosts(posts)` hears which posts are shown, and `actions(post)` gives a post's buttons. */
  constructor(view, about, { onPosts, actions }) {
    Object.assign(this, { view, onPosts, actions, lists: [] });
    this.part = new Part(["head", "posts", "pages"].map(byId), (...drawing) => this.draw(...drawing));
    this.tabs = [...byId("tabs").children];
    for (const tab of this.tabs) tab.onclick = () => view.set({ show: tab.value });
    byId("length").max = about.max_length;
    this.length = new Field(byId("length"), (text) =>
      view.set({ length: Math.max(1, Math.min(about.max_length, Math.round(+text || view.length))) }),
    );
    byId("method").append(...about.methods.map((name) => el("option", {}, name)));
    byId("method").onchange = ({ target }) => view.set({ method: target.value });
    byId("sort").onchange = ({ target }) => view.set({ sort: target.value });
    byId("pictures").onchange = ({ target }) => view.set({ pictures: target.checked });
    const onchange = () =>
      view.set({ methods: this.boxes.filter((box) => box.checked).map((box) => box.value) });
    this.boxes = about.methods.map((value) => el("input", { type: "checkbox", value, onchange }));
    byId("methods").append(...this.boxes.map((box) => el("label", {}, box, box.value)));
    for (const saver of byId("downloads").querySelectorAll("button"))
      saver.onclick = () => this.save(saver.value);
  }

  requests() {
    const { show, chosen, filters, topic, length, method, methods, pictures, about, sort, offset } =
      this.view;
    const common = { ...chosen, ...filters, topic, length, pictures };
    if (show === "posts") return [{ kind: "posts", sort, offset, ...common }];
    return (show === "compare" ? methods : [method]).map((method) => ({ method, about, ...common }));
  }

  update({ status, version }) {
    const { show, frame, trace, length, method, methods, pictures, sort } = this.view;
    document.body.dataset.show = show;
    for (const tab of this.tabs) tab.setAttribute("aria-pressed", tab.value === show);
    for (const box of this.boxes) box.checked = methods.includes(box.value);
    this.length.show(length);
    if (byId("method").value !== method) byId("method").value = method;
    if (byId("sort").value !== sort) byId("sort").value = sort;
    byId("pictures").checked = pictures;
    if (trace) return this.part.suspend();
    if (isReversed(frame)) return this.suspend();
    const requests = this.requests();
    this.part.update(requests, { version, question: [show, requests], look: recordOf(status) });
  }

  suspend() {
    this.part.suspend();
    fill(byId("frame"), "No frame");
    fill(byId("count"));
    fill(byId("posts"));
    fill(byId("pages"));
    this.onPosts([]);
  }

  draw(replies, { again }) {
    const { show, pictures, clock } = this.view;
    const read = new Set(postsBeingRead().map((post) => post.dataset.id));
    if (!this.part.keptItsLook) read.clear(); // a post that has left may have been withdrawn
    this.lists = replies.map((reply, at) =>
      again ? followed(this.lists[at], reply, read) : { ...reply, since: frameOf(reply)[1] },
    );
    const list = (reply) => postList(reply, { clock, thumbnail, gallery: pictures, actions: this.actions });
    const column = (reply) =>
      el("section", { "data-method": reply.method }, el("h3", {}, reply.method), list(reply));
    const columns = () => el("div.columns", {}, this.lists.map(column));
    this.head(replies[0]);
    this.offerPages(replies[0] ?? {});
    if (!replies.length) fill(byId("posts"), notice("Choose the methods to compare."));
    else fill(byId("posts"), show === "compare" ? columns() : list(this.lists[0]));
    if (again) return;
    byId("listing").style.minHeight = "";
    byId("panel").scrollTop = 0;
  }

  head(reply) {
    const { clock, show } = this.view;
    fill(byId("frame"), reply ? clock.frame(frameOf(reply)) : "Compare methods");
    fill(byId("count"), reply && `${listed(reply)} ${reply.tally} · ${clock.zone}`);
    byId("downloads").hidden = !reply;
    this.onPosts(reply && show !== "compare" ? reply.posts : []);
  }

  offerPages({ offset, more }) {
    const { view } = this;
    const turn = (text, to) =>
      linkButton(text, () => {
        view.set({ offset: to });
        byId("panel").focus();
      });
    const back = offset > 0 && turn("← Previous", Math.max(0, offset - view.length));
    fill(byId("pages"), back, more && turn("Next →", offset + view.length));
  }

  async save(format) {
    const { show, methods } = this.view;
    const options = show === "compare" ? { format, methods } : { format };
    try {
      const address = URL.createObjectURL(await rendered(this.requests()[0], options));
      download(`${show}.${format}`, address);
      setTimeout(() => URL.revokeObjectURL(address), 60_000);
      trouble(this, null);
    } catch (error) {
      const again = () => button("Try again", () => this.save(format));
      const drop = () => button("Leave it", () => trouble(this, null));
      trouble(this, `The download failed. ${error.message}`, again, drop);
    }
  }
}

const listed = ({ offset, posts }) =>
  offset && posts.length ? `${number(offset + 1)}–${number(offset + posts.length)}` : posts.length;
