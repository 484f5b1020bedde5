// The reader's place in the list of posts, which an update must not take away.

import { byId, isInUse } from "./dom.js";

const scrollsItself = (node) => getComputedStyle(node).overflowY === "auto";

/** The posts that are being read, the surest first. There are none until the list is touched or scrolled. */
export function postsBeingRead() {
  const panel = byId("panel");
  const posts = [...panel.querySelectorAll(".post")];
  const top = Math.max(0, panel.getBoundingClientRect().top);
  const inSight = posts.filter((post) => {
    const box = post.getBoundingClientRect();
    return box.height && box.bottom > top && box.top < innerHeight;
  });
  const used = posts.filter(isInUse);
  const hovered = inSight.filter((post) => post.matches(":hover"));
  const scrolled = panel.scrollTop > 0 || (!scrollsItself(panel) && scrollY > 0);
  if (!scrolled && !used.length && !hovered.length) return [];
  return [...new Set([...used.filter((post) => inSight.includes(post)), ...hovered, ...inSight, ...used])];
}

/** Make a change, and scroll so that the post being read stays where it is on the screen. */
export function keepingPlace(change) {
  const [post] = postsBeingRead();
  const before = post?.getBoundingClientRect().top;
  change();
  const shift = post?.isConnected ? post.getBoundingClientRect().top - before : 0;
  if (Math.abs(shift) < 1) return;
  const [panel, list] = [byId("panel"), byId("listing")];
  if (!scrollsItself(panel)) return scrollBy(0, shift);
  list.style.minHeight = `${panel.scrollTop + shift + innerHeight - list.offsetTop}px`; // room to scroll into
  panel.scrollTop += shift;
}
