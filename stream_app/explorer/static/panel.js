// The posts of the chosen frame and topic: a summary, the heaviest posts, or methods side by side.

import { rendered, thumbnail } from "./api.js";
import { frameOf } from "./clock.js";
import { byId, counted, download, el, fill, notice } from "./dom.js";
import { Part } from "./part.js";
import { postList } from "./posts.js";

export class Panel {
  /** `onPosts(posts)` hears which posts are shown. */
  constructor(view, about, onPosts) {
    Object.assign(this, { view, onPosts });
    this.part = new Part(
      byId("posts"),
      (replies) => this.draw(replies),
      () => this.head(null),
    );
    this.tabs = [...byId("tabs").children];
    for (const tab of this.tabs) tab.onclick = () => view.set({ show: tab.value });
    byId("length").max = about.max_length;
    byId("length").onchange = ({ target }) => target.reportValidity() && view.set({ length: +target.value });
    byId("method").append(...about.methods.map((name) => el("option", {}, name)));
    byId("method").onchange = ({ target }) => view.set({ method: target.value });
    byId("pictures").onchange = ({ target }) => view.set({ pictures: target.checked });
    const onchange = () =>
      view.set({ methods: this.boxes.filter((box) => box.checked).map((box) => box.value) });
    this.boxes = about.methods.map((value) => el("input", { type: "checkbox", value, onchange }));
    byId("methods").append(...this.boxes.map((box) => el("label", {}, box, box.value)));
    for (const saver of byId("downloads").querySelectorAll("button"))
      saver.onclick = () => this.save(saver.value);
  }

  requests() {
    const { show, frame, zoom, topic, length, method, methods, pictures, tz } = this.view;
    const common = { frame: frame ?? zoom, topic, length, pictures, tz };
    if (show === "posts") return [{ kind: "posts", ...common }];
    return (show === "compare" ? methods : [method]).map((method) => ({ method, ...common }));
  }

  update(status) {
    const { show, length, method, methods, pictures } = this.view;
    document.body.dataset.show = show;
    for (const tab of this.tabs) tab.setAttribute("aria-pressed", tab.value === show);
    for (const box of this.boxes) box.checked = methods.includes(box.value);
    if (byId("length") !== document.activeElement) byId("length").value = length;
    byId("method").value = method;
    byId("pictures").checked = pictures;
    return this.part.update(this.requests(), { version: status.posts, look: [show, pictures] });
  }

  draw(replies) {
    const { show, pictures, clock } = this.view;
    const list = (reply) => postList(reply, { clock, thumbnail, gallery: pictures && show !== "posts" });
    const column = (reply) =>
      el("section", { "data-method": reply.method }, el("h3", {}, reply.method), list(reply));
    this.head(replies[0]);
    if (!replies.length) fill(byId("posts"), notice("Choose the methods to compare."));
    else
      fill(byId("posts"), show === "compare" ? el("div.columns", {}, replies.map(column)) : list(replies[0]));
    if (this.drawnFor !== this.part.question) byId("panel").scrollTop = 0;
    this.drawnFor = this.part.question;
  }

  head(reply) {
    const { clock, topic, show } = this.view;
    const whose = topic === null ? "" : ` of topic ${topic}`;
    fill(byId("frame"), reply ? clock.frame(frameOf(reply)) : "No posts to show");
    fill(
      byId("count"),
      reply && `${reply.posts.length} of ${counted(reply.posts_in_frame, "post")}${whose} · ${clock.zone}`,
    );
    byId("downloads").hidden = !reply;
    this.onPosts(reply && show !== "compare" ? reply.posts : []);
  }

  async save(format) {
    const [request] = this.requests();
    try {
      const address = URL.createObjectURL(await rendered(request, format));
      download(`${request.kind ?? "summary"}.${format}`, address);
      setTimeout(() => URL.revokeObjectURL(address), 60_000);
    } catch (error) {
      fill(this.part.error, error.message).hidden = false;
    }
  }
}
