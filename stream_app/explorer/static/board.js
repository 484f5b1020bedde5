// The page's charts, with the controls for the frame, the zoom and the scale.

import { frameOf, scaleName } from "./clock.js";
import { byId, el, fill } from "./dom.js";
import { numbered } from "./flags.js";
import { HeatMap } from "./heatmap.js";
import { Part } from "./part.js";
import { busyFrame } from "./story.js";
import { Timeline } from "./timeline.js";
import { TopicCard } from "./topic.js";

const BURSTS = 8;
const BUSY_SHARE = 0.95;
const SCALES = ["1m", "5m", "15m", "1h", "6h", "1d"];

export class Board {
  /** `open(changes)` changes the view and brings the posts into sight. */
  constructor(view, open) {
    this.view = view;
    const listing = () => (view.show === "posts" ? "summary" : view.show);
    const select = (frame) => open({ frame, topic: null, show: listing() });
    const preview = (frame) => [this.timeline, this.heatMap].forEach((chart) => chart.surface.mark(frame));
    this.timeline = new Timeline("Timeline", { select, preview, onBurst: (burst) => select(burst.frame) });
    this.heatMap = new HeatMap({
      select,
      preview,
      onCell: (topic, frame) => open({ topic, frame, show: "posts", pictures: false }),
      onTopic: (topic) => open({ topic, frame: null, show: listing() }),
      onAllRows: (wanted) => view.set({ all_rows: wanted }),
    });
    this.topicCard = new TopicCard({
      select: (frame) => view.set({ frame }),
      onClose: () => view.set({ topic: null, show: listing() }),
    });
    byId("timeline").append(this.timeline.node);
    byId("timeline-bar").append(this.timeline.plot.saveButtons("timeline"));
    byId("heat-map").append(this.heatMap.node);
    byId("heat-bar").append(this.heatMap.plot.saveButtons("heat map"));
    byId("panel").prepend(this.topicCard.node);
    this.part = new Part(byId("charts"), (replies) => this.draw(replies));
    this.connect();
  }

  connect() {
    const { view } = this;
    byId("scale").append(...SCALES.map((scale) => el("option", { value: scale }, `By ${scaleName(scale)}`)));
    byId("scale").onchange = ({ target }) => view.set({ scale: target.value || null });
    byId("search").oninput = ({ target }) => view.set({ search: target.value }, { slight: true });
    byId("zoom-in").onclick = () => this.zoomIn();
    byId("zoom-out").onclick = () => this.zoomOut();
    byId("reset").onclick = () => view.set({ frame: null, zoom: null, topic: null, scale: null });
    for (const id of ["from", "to"]) {
      byId(id).onchange = () => {
        const frame = ["from", "to"].map((side) => view.clock.parse(byId(side).value));
        byId("to").setCustomValidity(frame[0] < frame[1] ? "" : "The frame must end after it starts.");
        if (frame[0] < frame[1]) view.set({ frame }, { slight: true });
      };
    }
    addEventListener("keydown", ({ key, target, ctrlKey, metaKey }) => {
      if (ctrlKey || metaKey || target.matches("input, select") || !this.whole) return;
      if (key === "+" || key === "=") this.zoomIn();
      if (key === "-") this.zoomOut();
      if (key === "Escape") view.set({ frame: null, topic: null });
    });
  }

  /** Zoom to the chosen frame or, if the charts show just that already, to their middle half. */
  zoomIn() {
    const { frame, zoom } = this.view;
    this.zoomTo(frame && `${frame}` !== `${zoom}` ? frame : this.stretched(1 / 2));
  }

  zoomOut() {
    const [start, end] = this.stretched(3);
    const [first, last] = this.whole;
    const outside = end <= first || start >= last;
    this.zoomTo(
      outside || end - start >= last - first ? null : [Math.max(start, first), Math.min(end, last)],
    );
  }

  zoomTo(zoom) {
    this.view.set({ zoom, scale: null });
  }

  /** The shown frame, stretched about its middle, in whole minutes. */
  stretched(factor) {
    const [start, end] = (this.view.zoom ?? this.whole).map((instant) => instant / 60_000);
    const [middle, half] = [(start + end) / 2, ((end - start) / 2) * factor];
    return [Math.floor(middle - half) * 60_000, Math.ceil(middle + half) * 60_000];
  }

  update(status) {
    const { frame, zoom, topic, scale, tz, search, all_rows: allRows, clock } = this.view;
    this.whole = frameOf(status);
    (frame ?? zoom ?? this.whole).forEach((instant, side) => {
      const field = byId(["from", "to"][side]);
      if (field !== document.activeElement) field.value = clock.local(instant);
    });
    byId("to").setCustomValidity("");
    byId("scale").value = SCALES.includes(scale) ? scale : "";
    if (byId("search").value !== search) byId("search").value = search;
    byId("zoom-out").disabled = !zoom;
    byId("reset").disabled = !zoom && !frame && !scale && topic === null;
    this.timeline.surface.show(frame);
    this.topicCard.timeline.surface.show(frame);
    this.heatMap.show(frame, topic);
    const shown = { frame: zoom, scale, tz };
    const requests = [
      { kind: "grid", ...shown },
      { kind: "bursts", length: BURSTS, ...shown },
    ];
    const drawn = this.part.update(requests, { version: status.posts, look: [search, allRows] });
    return drawn.then(() => this.drawTopic());
  }

  draw([grid, { bursts }]) {
    const { clock, search, all_rows: allRows } = this.view;
    this.grid = grid;
    fill(byId("timeline-title"), `Posts per ${scaleName(grid.scale)}`);
    const busy = !this.view.zoom && busyFrame(grid, BUSY_SHARE);
    const offer =
      busy && `Zoom to ${clock.frame(busy, { year: false })}, which holds ${BUSY_SHARE * 100}% of the posts`;
    Object.assign(fill(byId("busy"), offer), { hidden: !busy, onclick: () => this.zoomTo(busy) });
    this.timeline.draw({ grid, counts: grid.volume, bursts: numbered(bursts), clock });
    this.heatMap.draw({ grid, clock, search, allRows });
  }

  drawTopic() {
    const { topic, clock } = this.view;
    if (!this.grid || (this.grid === this.drawn?.grid && topic === this.drawn.topic)) return;
    this.drawn = { grid: this.grid, topic, clock };
    this.topicCard.draw(this.drawn);
  }
}
