// Posts as a list or as a gallery. Their text stays text, and only http and https addresses become links.

import { frameOf } from "./clock.js";
import { button, counted, el, fill, linkButton, notice, sentence } from "./dom.js";
import { termsOf } from "./moments.js";

/** What each method looks for: the reason for a post that tells no moment. */
const AIMS = {
  moments: "Adds most to what the other posts tell",
  paper: "Weighs most in its topic",
  random: "Drawn at random",
  popular: "Among the most reposted",
  tfidf: "Among the heaviest by tf-idf",
  kmeans: "Stands for a cluster of similar posts",
  lexrank: "Among the most similar to all other posts",
};

function link(address, text) {
  if (!/^https?:\/\//i.test(address ?? "") || !URL.canParse(address)) return null;
  const { href, host } = new URL(address);
  return el(
    "a",
    { href, target: "_blank", rel: "noopener noreferrer nofollow", title: host },
    text ?? `Open at ${host}`,
  );
}

/** A post's text, with its addresses as links and its `marks`, which count code points, as marks. */
function words({ text, marks = [] }) {
  const letters = [...text];
  const piece = (start, end) =>
    letters
      .slice(start, end)
      .join("")
      .replace(/[\u202a-\u202e\u2066-\u2069]/g, "");
  let end = 0;
  const parts = text.split(/(https?:\/\/[^\s<>"\u202a-\u202e\u2066-\u2069]*[\w/])/i).map((part, at, all) => {
    const start = end;
    end += [...part].length;
    const inside = marks.filter(([low, high]) => high > start && low < end).flat();
    const cuts = [start, ...inside.map((cut) => Math.max(start, Math.min(end, cut))), end];
    const pieces = cuts
      .slice(1)
      .map((cut, n) => (n % 2 ? el("mark", {}, piece(cuts[n], cut)) : piece(cuts[n], cut)));
    const isWhole = at % 2 && !all[at + 1].startsWith("…"); // a repost may cut an address short
    return (isWhole && link(part, pieces)) || pieces;
  });
  return el("p.words", { dir: "auto" }, parts);
}

function when(post, clock, frame) {
  const instant = Date.parse(post.time);
  const title = `${clock.local(instant).replace("T", " ")} (${clock.zone})`;
  const [day, time] = clock.stamp(instant, frame);
  return el("time", { dateTime: post.time, title }, day && el("span", {}, `${day} `), time);
}

function facts({ author, copies, reposts, rank, gone, url }) {
  const fact = (key, text, properties) => text && el("span", { "data-key": key, ...properties }, text);
  const spread =
    reposts > copies ? counted(reposts, "repost") : copies > 1 && counted(copies, "copy", "copies");
  return el(
    "p.facts",
    {},
    author && el("bdi.author", {}, author),
    fact("spread", spread),
    fact("rank", !gone && rank && `rank ${rank}`, { title: "Its place by importance" }),
    link(url, "Original ↗"),
  );
}

function buttons(actions) {
  const one = ([text, title, act]) => linkButton(text, act, { title, "data-key": text });
  return actions.length > 0 && el("p.actions", { "data-key": "actions" }, actions.map(one));
}

function why({ burst, gone, challenges, topic_name: topicName }, method, { clock, frame }) {
  const named = (text) => text && [": ", el("bdi", {}, text)];
  if (gone) return el("p.why", {}, "No longer in the list; it stays while you read");
  if (challenges)
    return el("p.why.challenge", {}, "Seems to deny or correct an earlier post of this summary");
  if (burst) {
    const start = clock.stamp(frameOf(burst)[0], frame).join(" ").trim();
    return el("p.why.burst", {}, `${counted(burst.posts, "post")} from ${start}`, named(termsOf(burst)));
  }
  return method && el("p.why", {}, AIMS[method], method === "paper" && named(topicName));
}

/** A thumbnail that the event holds. A picture that is only an address stays a link, so nothing is loaded. */
function picture(post, thumbnail) {
  const place = el("div.picture", {
    "data-key": `${post.digest ?? post.picture} ${post.sensitive}`,
    "data-own": true,
  });
  const absent = () => fill(place, el("div.absent", {}, "Picture not loaded", link(post.picture)));
  const load = () => {
    const image = el("img", { alt: "The post's picture", tabIndex: -1, onerror: absent });
    const draw = (jpeg) => (image.src = `data:image/jpeg;base64,${jpeg}`);
    queueMicrotask(() => place.isConnected && thumbnail(post.digest).then(draw, absent)); // unless one is there
    return fill(place, image);
  };
  if (!post.digest) return absent();
  if (!post.sensitive) return load();
  const uncover = button("Show it", () => load().firstChild.focus());
  return fill(place, el("div.absent", {}, "Marked as sensitive", uncover));
}

/**
 * A summary or a list of posts. `thumbnail(digest)` promises a JPEG in base64, and `actions(post)` returns
 * a [text, title, act] for each button.
 */
export function postList(
  reply,
  { clock, thumbnail, gallery = false, actions = () => [], frame = frameOf(reply) },
) {
  const { posts, method, note, limits } = reply;
  const item = (post) =>
    el(
      post.isNew ? "li.post.new" : "li.post",
      { "data-id": post.id, "data-key": `${post.id} ${post.time} ${post.digest ?? post.picture}` },
      gallery && picture(post, thumbnail),
      when(post, clock, frame),
      el("div", {}, words(post), facts(post), why(post, method, { clock, frame }), buttons(actions(post))),
    );
  const none = `There are no posts ${limits ? `${limits} ` : ""}in this frame.`;
  return [
    (note || !posts.length) && notice(sentence(note ?? none)),
    posts.length > 0 && el(gallery ? "ol.gallery" : "ol.posts", {}, posts.map(item)),
  ];
}
