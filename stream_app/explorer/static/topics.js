// The tables of topics, and the curve that chose their number.

import { curveFigure } from "./curve.js";
import { button, byId, counted, el, fill, notice, number } from "./dom.js";
import { oneTabStop } from "./keys.js";
import { Plot } from "./plot.js";
import { matches, nameOf } from "./story.js";

const SVG = "http://www.w3.org/2000/svg";
const PRINTED_ROWS = 12; // as in print.css
const COLUMNS = {
  posts: ["Posts", number],
  peakiness: ["Peakiness", (value) => value.toFixed(2)],
  persistence: ["Persistence", (value) => value.toFixed(1)],
};

function sparkline(counts) {
  const [svg, path] = ["svg", "path"].map((name) => document.createElementNS(SVG, name));
  const top = Math.max(1, ...counts);
  const bar = (count, at) => `M${at + 0.1} 1h0.8v-${count && Math.max(0.06, count / top).toFixed(2)}h-0.8z`;
  path.setAttribute("d", counts.map(bar).join(""));
  const attributes = { viewBox: `0 0 ${counts.length} 1`, preserveAspectRatio: "none", "aria-hidden": true };
  for (const [name, value] of Object.entries(attributes)) svg.setAttribute(name, value);
  svg.append(path);
  return svg;
}

function table(topics, measures, onTopic, otherwise) {
  if (!topics.length) return notice(otherwise);
  const head = ["Topic", "Timeline", ...measures.map((measure) => COLUMNS[measure][0])];
  const row = (topic) => [
    button([el("small", {}, String(topic.topic)), nameOf(topic)], () => onTopic(topic.topic), {
      title: topic.terms.join(" "),
    }),
    sparkline(topic.timeline),
    ...measures.map((measure) => (topic[measure] === null ? "–" : COLUMNS[measure][1](topic[measure]))),
  ];
  return el(
    "table",
    {},
    el(
      "thead",
      {},
      el(
        "tr",
        {},
        head.map((name) => el("th", { scope: "col" }, name)),
      ),
    ),
    el(
      "tbody",
      {},
      topics.map((topic) =>
        el(
          "tr",
          { "data-key": topic.topic },
          row(topic).map((cell) => el("td", {}, cell)),
        ),
      ),
    ),
  );
}

/** Fills the element #topics. */
export class Topics {
  constructor({ onTopic, onSearch }) {
    this.onTopic = onTopic;
    this.plot = new Plot(undefined, 420);
    this.search = el("input", {
      type: "search",
      placeholder: "Find a term",
      "aria-label": "Find a term in the table",
    });
    this.search.oninput = () => onSearch(this.search.value);
    [this.peakiest, this.lasting, this.all] = ["peakiest", "lasting", "all-topics"].map((id) =>
      el("div", { id }),
    );
    this.choice = el("p.hint");
    this.cut = el("p.hint.printed");
    this.saves = this.plot.saveButtons("curve");
    const card = (title, extra, ...body) =>
      el("section.card", {}, el("div.bar", {}, el("h2", {}, title), extra), body);
    const hint = (text) => el("p.hint", {}, text);
    fill(
      byId("topics"),
      card(
        "Peakiest topics",
        null,
        hint("The share of a topic's posts that fell in its busiest interval."),
        this.peakiest,
      ),
      card(
        "Most persistent topics",
        null,
        hint("A topic's mean count after its peak, over that before it."),
        this.lasting,
      ),
      card("All topics", this.search, this.all, this.cut),
      card("The number of topics", this.saves, this.choice, this.plot.node, this.plot.paper),
    );
  }

  /** `lists` holds a `topics` reply for each order. */
  draw(lists, search) {
    if (this.search.value !== search) this.search.value = search;
    const ranked = (measure) => {
      const topics = lists[measure].topics.filter((topic) => topic[measure] !== null);
      return table(topics, [measure], this.onTopic, "No topic can be ranked in this frame.");
    };
    const found = lists.posts.topics.filter((topic) => matches(topic, search));
    fill(this.peakiest, ranked("peakiness"));
    fill(this.lasting, ranked("persistence"));
    fill(this.all, table(found, Object.keys(COLUMNS), this.onTopic, "No topic was found."));
    fill(this.cut, found.length > PRINTED_ROWS && `The ${PRINTED_ROWS} largest of ${found.length}.`);
    [this.peakiest, this.lasting, this.all].forEach(oneTabStop);
  }

  drawModel(model) {
    if (model.fingerprint === this.fingerprint) return;
    this.fingerprint = model.fingerprint;
    const tried = model.curve.length > 1;
    const how = tried
      ? `chosen among ${model.curve.length} numbers by the measures below`
      : "and no other number was tried";
    this.choice.textContent = `The model has ${counted(model.topics, "topic")}, ${how}. Pooling: ${model.pooling}.`;
    this.saves.hidden = !tried;
    this.plot.node.hidden = !tried;
    this.plot.draw(tried ? (look) => curveFigure(model, look) : null);
  }
}
