// The page's charts.

import { Controls } from "./controls.js";
import { byId, fill, linkButton } from "./dom.js";
import { busyNote, timelineTitle } from "./heading.js";
import { HeatMap } from "./heatmap.js";
import { isSame, MOMENTS, numbered, strength } from "./moments.js";
import { Part } from "./part.js";
import { Timeline } from "./timeline.js";
import { TopicCard } from "./topic.js";
import { isReversed } from "./view.js";

const NEW_FLAGS = 2;
const SLIGHT = 1 / 30;

export class Board {
  /** `open` has the ways to list the posts of a `frame`, a `topic` and a `cell`. */
  constructor(view, about, open) {
    this.view = view;
    const preview = (frame) => [this.timeline, this.heatMap].forEach((chart) => chart.surface.mark(frame));
    const dragging = { select: open.frame, preview };
    this.timeline = new Timeline("Timeline", { ...dragging, onMoment: ({ frame }) => open.frame(frame) });
    this.heatMap = new HeatMap({
      ...dragging,
      onCell: open.cell,
      onTopic: open.topic,
      onChange: (changes) => view.set(changes),
    });
    this.topicCard = new TopicCard({
      select: (frame) => view.set({ frame }),
      onClose: () => {
        view.set({ topic: null });
        byId("panel").focus({ preventScroll: true });
      },
    });
    this.controls = new Controls(view, about, () => this.grid);
    byId("timeline").append(this.timeline.node);
    byId("timeline-bar").append(this.timeline.plot.saveButtons("timeline"));
    byId("heat-map").append(this.heatMap.node);
    byId("heat-bar").append(this.heatMap.plot.saveButtons("heat map"));
    byId("panel").prepend(this.topicCard.node);
    byId("search").oninput = ({ target }) => view.set({ search: target.value }, { typed: "search" });
    this.part = new Part([byId("timeline"), byId("heat-map")], (...drawing) => this.draw(...drawing));
  }

  /** `news` are the moments that have not been read. */
  update(event, frames, news) {
    const { view, controls } = this;
    const { topic, zoom, last, filters, search, all_rows, colour } = view;
    const frame = isReversed(view.frame) ? null : frames.chosen;
    controls.update(event, frames);
    if (byId("search").value !== search) byId("search").value = search;
    this.timeline.show(frame);
    this.topicCard.timeline.show(frame);
    this.heatMap.show(frame, topic);
    this.offerWhole(zoom || last ? null : event.busy);
    const requests = [
      { kind: "grid", frame: frames.shown, scale: controls.scale, ...filters },
      { kind: "bursts", length: MOMENTS, frame: zoom || last ? frames.shown : frames.whole, ...filters },
    ];
    this.news = news;
    const look = [search, all_rows, colour, news.map((moment) => moment.from)];
    this.part.update(requests, {
      version: event.version,
      question: [view.zoomed, view.scale, filters],
      look,
    });
    this.drawTopic();
  }

  offerWhole(busy) {
    const showWhole = () => {
      this.controls.zoomTo(this.controls.wholeZoom);
      this.timeline.surface.node.focus();
    };
    fill(byId("busy"), busy && [busyNote(busy), linkButton("Show the whole event", showWhole)]);
  }

  draw([grid, { bursts }], { again }) {
    const { clock, search, all_rows, colour } = this.view;
    const rowChoice = `${[search, all_rows, colour]}`;
    const steady = again && rowChoice === this.rowChoice;
    Object.assign(this, { grid, rowChoice });
    fill(byId("timeline-title"), timelineTitle(grid));
    this.timeline.draw({ grid, counts: grid.volume, moments: this.flagged(bursts), clock });
    this.heatMap.draw({ grid, clock, search, all_rows, colour }, { steady });
    this.drawTopic();
  }

  /** The latest news is flagged, and then the strongest, unless they are slight beside the strongest of all. */
  flagged(moments) {
    const strongestFirst = moments.toSorted((a, b) => strength(b) - strength(a));
    const momentOf = (alert) => strongestFirst.find((moment) => isSame(moment, alert));
    const latest = this.news.slice(0, NEW_FLAGS).map(momentOf);
    const least = SLIGHT * Math.max(...moments.map(strength));
    const marked = moments.map((moment) => ({ ...moment, isNew: latest.includes(moment) }));
    marked.sort((a, b) => b.isNew - a.isNew || strength(b) - strength(a));
    return numbered(marked, marked.filter((moment) => moment.isNew || strength(moment) >= least).length);
  }

  drawTopic() {
    const { topic, clock } = this.view;
    if (this.grid) this.topicCard.draw({ grid: this.grid, topic, clock });
  }
}
