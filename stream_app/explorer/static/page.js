// The explorer: puts the parts together, and keeps them in step with the view and the event.

import { about } from "./api.js";
import { Board } from "./board.js";
import { frameOf } from "./clock.js";
import { byId, el, fill } from "./dom.js";
import { framesOf } from "./frames.js";
import { showEvent } from "./heading.js";
import { News } from "./news.js";
import { Panel } from "./panel.js";
import { Part } from "./part.js";
import { pause, Pulse } from "./pulse.js";
import { Query } from "./query.js";
import { offerThemes } from "./theme.js";
import { Topics } from "./topics.js";
import { Trace } from "./trace.js";
import { trouble } from "./trouble.js";
import { View } from "./view.js";

const RANKED_TOPICS = 8;

/** Bring the posts into sight, and the focus with them, if they are not. */
function reachPosts() {
  const { top, bottom } = byId("panel").getBoundingClientRect();
  if (top < innerHeight - 160 && bottom > 240 && top > -120) return;
  byId("panel").focus({ preventScroll: true });
  byId("panel").scrollIntoView({ behavior: "smooth" });
}

class Page {
  constructor(about) {
    this.about = about;
    const view = (this.view = new View(about, () => this.update()));
    const list = (changes) => {
      view.set({ show: view.show === "compare" ? "compare" : "summary", trace: null, ...changes });
      reachPosts();
    };
    const open = {
      frame: (frame) => list({ frame, topic: null }),
      topic: (topic) => list({ topic }),
      cell: (topic, frame) => list({ topic, frame, show: "posts", pictures: false }),
    };
    this.pulse = new Pulse(() => this.update());
    this.query = new Query(view, about);
    this.board = new Board(view, about, open);
    const listing = {
      onPosts: (posts) => this.board.timeline.markPosts(posts),
      actions: (post) => this.actions(post),
    };
    this.panel = new Panel(view, about, listing);
    this.trace = new Trace(view, listing);
    this.news = new News(view, {
      onMoment: (moment) => open.frame(frameOf(moment)),
      changed: () => this.update(),
    });
    this.topics = new Topics({
      onTopic: open.topic,
      onSearch: (search) => view.set({ search }, { typed: "search" }),
    });
    this.tables = new Part([byId("topics")], ([posts, peakiness, persistence]) =>
      this.topics.draw({ posts, peakiness, persistence }, view.search),
    );
    byId("zone").onchange = ({ target }) => view.set({ tz: target.value });
    for (const skip of document.querySelectorAll(".skip")) skip.onclick = () => byId("panel").focus();
    document.onvisibilitychange = () => this.update();
  }

  /** A post's buttons, as [text, title, act]. */
  actions({ id, author }) {
    const { view } = this;
    const change = (changes) => () => {
      view.set(changes);
      byId("panel").focus({ preventScroll: true });
      reachPosts();
    };
    const filter = (list) => change({ [list]: [...view[list], author], trace: null });
    const isOthers = author && !view.author.includes(author);
    return [
      id !== view.trace && ["Trace", "Who said it first, and was it denied?", change({ trace: id })],
      isOthers && ["Only", `Only posts by ${author}`, filter("author")],
      isOthers && ["Mute", `Leave out posts by ${author}`, filter("not_author")],
    ].filter(Boolean);
  }

  offerZones() {
    const { tz } = this.view;
    if (byId("zone").value === tz) return;
    const own = Intl.DateTimeFormat().resolvedOptions().timeZone;
    const zones = new Set([tz, "UTC", own, ...Intl.supportedValuesOf("timeZone")]);
    const option = (zone) => el("option", { "data-key": zone }, zone);
    fill(byId("zone"), [...zones].map(option)).value = tz;
  }

  update() {
    const { view, about, news } = this;
    const { event } = this.pulse;
    document.title = `${news.headline}${about.title} · StreamGrid`;
    const hasPosts = event?.status.posts > 0;
    if (hasPosts && !view.event) view.read(frameOf(event.status));
    this.offerZones();
    if (!event) return;
    const frames = hasPosts ? framesOf(view, event) : null;
    showEvent(about.title, event.status, frames?.whole, view.clock);
    fill(byId("waiting"), "No posts yet. The page will follow them as they arrive.").hidden = hasPosts;
    byId("main").hidden = !hasPosts;
    if (!hasPosts) return this.panel.suspend();
    news.update(event);
    if (document.hidden && this.drawn) return; // a tab in the background only listens for news
    this.drawn = true;
    this.query.update();
    this.panel.update(event);
    this.trace.update(event);
    this.board.update(event, frames, news.unread);
    this.updateTables(event, frames);
  }

  updateTables({ status, version }, frames) {
    const { zoomed, filters, search } = this.view;
    const shown = { kind: "topics", frame: frames.shown, scale: this.board.controls.scale, ...filters };
    const ranked = ["peakiness", "persistence"].map((sort) => ({ ...shown, sort, length: RANKED_TOPICS }));
    const requests = [{ ...shown, length: this.about.max_length }, ...ranked];
    this.tables.update(requests, { version, question: [zoomed, shown.scale, filters], look: search });
    this.topics.drawModel(status.model);
  }
}

offerThemes();
for (let given; !given; await pause()) {
  given = await about().catch((error) => trouble("server", `${error.message} The page keeps trying.`));
  if (given) new Page(given).pulse.run();
}
