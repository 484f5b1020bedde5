// Posts as a list or as a gallery. Their text stays text, and only http and https addresses become links.

import { frameOf } from "./clock.js";
import { counted, el, notice } from "./dom.js";

/** What each method looks for: the reason for a post that tells no burst. */
export const AIMS = {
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

function words({ text }) {
  const parts = text.replace(/[\u202a-\u202e\u2066-\u2069]/g, "").split(/(https?:\/\/[^\s<>"]*[\w/])/i);
  const isWhole = (at) => at % 2 && !parts[at + 1].startsWith("…"); // a repost may cut an address short
  return el(
    "p.words",
    { dir: "auto" },
    parts.map((part, at) => (isWhole(at) && link(part, part)) || part),
  );
}

function when(post, clock, frame) {
  const instant = Date.parse(post.time);
  const title = `${clock.local(instant).replace("T", " ")} (${clock.zone})`;
  const day = !clock.oneDay(frame) && el("span", {}, `${clock.day(instant)} `);
  return el("time", { dateTime: post.time, title }, day, clock.time(instant));
}

function facts(post) {
  return el(
    "p.facts",
    {},
    post.author && el("bdi.author", {}, post.author),
    post.copies > 1 && el("span", {}, counted(post.copies, "copy", "copies")),
    el("span", { title: "Its place by importance" }, `rank ${post.rank}`),
    link(post.url, "Original ↗"),
  );
}

function why({ burst, topic_terms: topicTerms }, method, clock) {
  const terms = (list) => list.length > 0 && [": ", el("bdi", {}, list.join(" "))];
  if (burst) {
    const start = clock.time(frameOf(burst)[0]);
    return el(
      "p.why.burst",
      {},
      `Burst of ${counted(burst.posts, "post")} from ${start}`,
      terms(burst.terms),
    );
  }
  return method && el("p.why", {}, AIMS[method], method === "paper" && terms(topicTerms));
}

/** A thumbnail that the event holds. A picture that is only an address stays a link, so nothing is loaded. */
function picture(post, thumbnail) {
  const absent = () => el("div.absent", {}, "Picture not loaded", link(post.picture));
  if (!post.digest) return absent();
  const image = el("img", { alt: "The post's picture", onerror: () => image.replaceWith(absent()) });
  thumbnail(post.digest).then((jpeg) => (image.src = `data:image/jpeg;base64,${jpeg}`), image.onerror);
  return image;
}

/** A summary or a list of posts. `thumbnail(digest)` promises a JPEG in base64. */
export function postList(reply, { clock, thumbnail, gallery = false }) {
  const { posts, method, note } = reply;
  const item = (post) =>
    el(
      "li.post",
      { "data-id": post.id },
      gallery && picture(post, thumbnail),
      when(post, clock, frameOf(reply)),
      el("div", {}, words(post), facts(post), why(post, method, clock)),
    );
  return [
    (note || !posts.length) && notice(note ?? "There are no posts in this frame."),
    posts.length > 0 && el(gallery ? "ol.gallery" : "ol.posts", {}, posts.map(item)),
  ];
}
