// The report: the page's charts and lists, drawn from the replies that the file holds.

import { Clock, frameOf } from "./clock.js";
import { byId, counted, el, fill } from "./dom.js";
import { busyNote, showEvent, timelineTitle } from "./heading.js";
import { HeatMap } from "./heatmap.js";
import { inTime, numbered, termsOf } from "./moments.js";
import { postList } from "./posts.js";
import { offerThemes } from "./theme.js";
import { Timeline } from "./timeline.js";
import { TopicCard } from "./topic.js";
import { Topics } from "./topics.js";

const contents = JSON.parse(byId("contents").textContent);
const { title, status, busy, grid, summary, gallery, thumbnails } = contents;
const clock = new Clock(status.tz);
const moments = numbered(contents.moments.map(([moment, summary]) => ({ ...moment, summary })));

function list(reply) {
  const gallery = reply.posts.some((post) => post.picture || post.digest);
  const thumbnail = async (digest) => thumbnails[digest] ?? Promise.reject();
  return postList(reply, { clock, gallery, thumbnail, frame: frameOf(summary) });
}

/** Under a heading, a post needs no reason of its own. */
const bare = (post) => ({ ...post, burst: null, rank: null });

function showPosts() {
  const card = (moment) =>
    el(
      "section.card",
      { id: `moment-${moment.number}`, tabIndex: -1 },
      el("h3", {}, el("b", {}, String(moment.number)), el("bdi", {}, termsOf(moment))),
      el("p.hint", {}, `${clock.frame(moment.frame)} · ${counted(moment.posts, "post")}`),
      list({ ...moment.summary, method: null, posts: moment.summary.posts.map(bare) }),
    );
  const size = `${summary.posts.length} ${summary.tally}`;
  fill(byId("limits"), `This report covers only posts ${grid.limits}.`).hidden = !grid.limits;
  fill(byId("count"), `${clock.frame(frameOf(summary))} · ${size}, chosen by the method “${summary.method}”`);
  fill(byId("posts"), list(summary));
  fill(byId("moments"), inTime(moments).map(card));
  fill(byId("gallery"), list({ ...summary, posts: gallery.map(bare), method: null, note: null }));
  byId("moments").parentNode.hidden = !moments.length;
  byId("gallery").parentNode.hidden = !gallery.length || summary.posts.some((post) => post.picture);
}

function goToCard({ number }) {
  location.hash = `moment-${number}`;
  byId(`moment-${number}`).scrollIntoView(); // the address may have named it already
  byId(`moment-${number}`).focus();
}

async function loadPlotly() {
  const packed = Uint8Array.from(atob(byId("plotly").textContent), (letter) => letter.charCodeAt(0));
  const text = await new Response(
    new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip")),
  ).blob();
  const src = URL.createObjectURL(new Blob([text], { type: "text/javascript;charset=utf-8" }));
  await new Promise((onload) => document.head.append(el("script", { src, onload })));
}

function showCharts() {
  const shown = { grid, clock, search: "", all_rows: false, colour: "rise" };
  const onChange = (changes) => {
    heatMap.draw(Object.assign(shown, changes));
    topics.draw(contents.topics, shown.search);
  };
  const onTopic = (topic) => {
    topicCard.draw({ grid, topic, clock });
    heatMap.show(null, topic);
    topicCard.node.scrollIntoView({ block: "nearest", behavior: "smooth" });
  };
  const timeline = new Timeline("Timeline", { onMoment: goToCard });
  const heatMap = new HeatMap({ onCell: onTopic, onTopic, onChange });
  const topicCard = new TopicCard({ onClose: () => onTopic(null) });
  const topics = new Topics({ onTopic, onSearch: (search) => onChange({ search }) });
  fill(byId("timeline-title"), timelineTitle(grid));
  fill(byId("busy"), busy && busyNote(busy));
  byId("timeline").replaceChildren(timeline.node);
  byId("timeline-bar").append(timeline.plot.saveButtons("timeline"));
  byId("heat-map").append(heatMap.node, topicCard.node);
  byId("heat-bar").append(heatMap.plot.saveButtons("heat map"));
  timeline.draw({ grid, counts: contents.timeline, moments, clock });
  timeline.markPosts(summary.posts);
  topics.drawModel(status.model);
  onChange({});
}

offerThemes();
showEvent(title, status, frameOf(status), clock);
showPosts();
byId("plain").remove();
byId("main").hidden = byId("theme").hidden = false;
await loadPlotly();
showCharts();
