// The explorer: puts the parts together, and follows the event as it grows.

import { about, ask } from "./api.js";
import { Board } from "./board.js";
import { byId, el, fill } from "./dom.js";
import { showEvent } from "./heading.js";
import { Panel } from "./panel.js";
import { Part } from "./part.js";
import { offerThemes } from "./theme.js";
import { Topics } from "./topics.js";
import { View } from "./view.js";

const POLL_MS = 1500;
const LIVE_MS = 15_000;
const RANKED_TOPICS = 8;

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

class Page {
  constructor(about) {
    this.about = about;
    const view = (this.view = new View(about, () => this.update()));
    const open = (changes) => {
      view.set(changes);
      const { top, bottom } = byId("panel").getBoundingClientRect();
      if (top > innerHeight - 120 || bottom < 240) byId("panel").scrollIntoView({ behavior: "smooth" });
    };
    this.board = new Board(view, open);
    this.panel = new Panel(view, about, (posts) => this.board.timeline.markPosts(posts));
    this.topics = new Topics({
      onTopic: (topic) => open({ topic, frame: null }),
      onSearch: (search) => view.set({ search }, { slight: true }),
    });
    this.tables = new Part(byId("topics"), ([posts, peakiness, persistence]) =>
      this.topics.draw({ posts, peakiness, persistence }, view.search),
    );
    const own = Intl.DateTimeFormat().resolvedOptions().timeZone;
    const zones = new Set([view.tz, "UTC", own, ...Intl.supportedValuesOf("timeZone")]);
    fill(
      byId("zone"),
      [...zones].map((zone) => el("option", {}, zone)),
    );
    byId("zone").onchange = ({ target }) => view.set({ tz: target.value });
    byId("skip").onclick = () => byId("panel").focus();
  }

  async update() {
    const { status, view } = this;
    if (![...byId("zone").options].some(({ value }) => value === view.tz))
      byId("zone").add(el("option", {}, view.tz));
    if (byId("zone").value !== view.tz) byId("zone").value = view.tz;
    if (!status) return;
    showEvent(this.about.title, status, view.clock);
    byId("waiting").hidden = status.posts > 0;
    byId("main").hidden = !status.posts;
    fill(byId("waiting"), "No posts yet. The page will follow them as they arrive.");
    if (!status.posts) return;
    const shown = { kind: "topics", frame: view.zoom, scale: view.scale, tz: view.tz };
    const ranked = ["peakiness", "persistence"].map((sort) => ({ ...shown, sort, length: RANKED_TOPICS }));
    await Promise.all([
      this.panel.update(status),
      this.board.update(status),
      this.tables.update([{ ...shown, length: this.about.max_length }, ...ranked], {
        version: status.posts,
        look: view.search,
      }),
    ]);
  }

  /** Ask for the status, and bring the page up to date if the event grew or the server has come back. */
  async follow() {
    const before = this.status;
    this.status = await ask({ kind: "status" });
    const grew = before && before.posts !== this.status.posts;
    if (grew) this.grewAt = performance.now();
    byId("live").hidden = !(performance.now() - this.grewAt < LIVE_MS);
    if (before?.model.fingerprint !== this.status.model.fingerprint) this.topics.drawModel(this.status.model);
    if (!before || grew || !byId("trouble").hidden) await this.update();
  }
}

offerThemes();
for (let page; ;) {
  const began = performance.now();
  try {
    page ??= new Page(await about());
    if (!document.hidden || !page.status) await page.follow();
    if (!document.hidden) byId("trouble").hidden = true;
  } catch (error) {
    fill(byId("trouble"), error.message, " The page keeps trying.").hidden = false;
    byId("live").hidden = true;
  }
  await pause(Math.min(10_000, Math.max(POLL_MS, performance.now() - began))); // leaves a busy worker time to absorb
}
