// How a list of posts carries on through an update of the event.

const NEW_MS = 30_000;

/**
 * Return the `reply` that follows the list `before`. Newcomers that were posted `since` the list was first
 * drawn are marked for a while, and posts that left it stay if their ids are being `read`.
 */
export function followed(before, reply, read) {
  const earlier = new Map(before.posts.map((post) => [post.id, post]));
  const posts = reply.posts.map((post) => {
    const cameAt = earlier.has(post.id) ? earlier.get(post.id).cameAt : Date.now();
    return { ...post, cameAt, isNew: Date.parse(post.time) >= before.since && Date.now() - cameAt < NEW_MS };
  });
  before.posts.forEach((post, at) => {
    if (!read.has(post.id) || posts.some(({ id }) => id === post.id)) return;
    const above = before.posts.slice(0, at).map(({ id }) => id);
    const isEarlier = (other) =>
      reply.method ? Date.parse(other.time) <= Date.parse(post.time) : above.includes(other.id);
    posts.splice(posts.findLastIndex(isEarlier) + 1, 0, { ...post, gone: true, isNew: false });
  });
  return { ...reply, posts, since: before.since };
}
