// The report: the page's charts and lists, drawn from the replies that the file holds.

import { Clock, frameOf, scaleName } from "./clock.js";
import { byId, counted, el, fill } from "./dom.js";
import { numbered } from "./flags.js";
import { showEvent } from "./heading.js";
import { HeatMap } from "./heatmap.js";
import { postList } from "./posts.js";
import { offerThemes } from "./theme.js";
import { Timeline } from "./timeline.js";
import { TopicCard } from "./topic.js";
import { Topics } from "./topics.js";

const contents = JSON.parse(byId("contents").textContent);
const { title, status, grid, summary, gallery, thumbnails } = contents;
const clock = new Clock(status.tz);
const bursts = numbered(contents.bursts.map(([burst, summary]) => ({ ...burst, summary })));

function list(reply) {
  const gallery = reply.posts.some((post) => post.picture || post.digest);
  return postList(reply, {
    clock,
    gallery,
    thumbnail: async (digest) => thumbnails[digest] ?? Promise.reject(),
  });
}

function showPosts() {
  const card = (burst) =>
    el(
      "section.card",
      { id: `burst-${burst.number}`, tabIndex: -1 },
      el("h3", {}, el("b", {}, String(burst.number)), el("bdi", {}, burst.terms.join(" "))),
      el("p.hint", {}, `${clock.frame(burst.frame)} · ${counted(burst.posts, "post")}`),
      list({ ...burst.summary, posts: burst.summary.posts.toSorted((a, b) => a.rank - b.rank) }),
    );
  const size = `${summary.posts.length} of ${counted(summary.posts_in_frame, "post")}`;
  fill(byId("count"), `${clock.frame(frameOf(summary))} · ${size}, chosen by the method “${summary.method}”`);
  fill(byId("posts"), list(summary));
  fill(byId("bursts"), bursts.toSorted((a, b) => a.number - b.number).map(card));
  fill(byId("gallery"), list({ ...summary, posts: gallery, note: null }));
  byId("bursts").parentNode.hidden = !bursts.length;
  byId("gallery").parentNode.hidden = !gallery.length || summary.posts.some((post) => post.picture);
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
  const shown = { grid, clock, search: "", allRows: false };
  const change = (changes) => {
    heatMap.draw(Object.assign(shown, changes));
    topics.draw(contents.topics, shown.search);
  };
  const onTopic = (topic) => {
    topicCard.draw({ grid, topic, clock });
    heatMap.show(null, topic);
    topicCard.node.scrollIntoView({ block: "nearest", behavior: "smooth" });
  };
  const timeline = new Timeline("Timeline", { onBurst: ({ number }) => (location.hash = `burst-${number}`) });
  const heatMap = new HeatMap({ onCell: onTopic, onTopic, onAllRows: (allRows) => change({ allRows }) });
  const topicCard = new TopicCard({ onClose: () => onTopic(null) });
  const topics = new Topics({ onTopic, onSearch: (search) => change({ search }) });
  fill(byId("timeline-title"), `Posts per ${scaleName(grid.scale)}`);
  fill(byId("timeline"), timeline.node);
  byId("timeline-bar").append(timeline.plot.saveButtons("timeline"));
  byId("heat-map").append(heatMap.node, topicCard.node);
  byId("heat-bar").append(heatMap.plot.saveButtons("heat map"));
  timeline.draw({ grid, counts: grid.volume, bursts, clock });
  timeline.markPosts(summary.posts);
  topics.drawModel(status.model);
  change({});
}

offerThemes();
showEvent(title, status, clock);
showPosts();
await loadPlotly();
showCharts();
