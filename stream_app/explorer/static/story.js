// Where the story is: which topics the heat map shows, in which order, and which frame is worth a zoom.

const sum = (values) => values.reduce((total, value) => total + value, 0);

/** Tell whether each word of a search is in one of the topic's terms, or is its number. */
export function matches({ topic, terms }, search) {
  const bare = (text) =>
    text
      .normalize("NFKD")
      .replace(/\p{Diacritic}|^[#@]/gu, "")
      .toLowerCase();
  const words = search.split(/[\s,]+/).map(bare);
  return words.every((word) => word === String(topic) || terms.some((term) => bare(term).includes(word)));
}

/** The posts in each run of a row's active cells. */
function burstSizes({ active, counts }) {
  const sizes = [];
  active.forEach(([interval], at) => {
    if (active[at - 1]?.[0] !== interval - 1) sizes.push(0);
    sizes[sizes.length - 1] += counts[interval];
  });
  return sizes;
}

/**
 * Keep the `most` rows that burst most, by their posts in bursts times the share of their posts that
 * these are. Topics with one main burst come first, in the order of their peaks, so that the event runs
 * from the top left to the bottom right. Then come those that keep bursting, and those that never do.
 */
export function storyRows(rows, most) {
  const rated = rows.map((row) => {
    const active = row.active.map(([interval]) => interval);
    const peak = active.reduce((best, at) => (row.counts[at] > row.counts[best] ? at : best), active[0] ?? 0);
    const sizes = burstSizes(row);
    const [bursting, posts] = [sum(sizes), sum(row.counts)];
    const group = !bursting ? 2 : Math.max(...sizes) < 0.4 * bursting ? 1 : 0;
    return { row, group, peak, weight: bursting * (bursting / posts), posts };
  });
  return rated
    .sort((a, b) => b.weight - a.weight || b.posts - a.posts)
    .slice(0, most)
    .sort((a, b) => a.group - b.group || a.peak - b.peak)
    .map(({ row }) => row);
}

/** The shortest frame with `share` of the posts, if that is a small part of the grid; else null. */
export function busyFrame({ volume, edges_ms: edges }, share) {
  const wanted = share * sum(volume);
  let best = [0, volume.length];
  for (let low = 0, high = 1, held = 0; wanted && high <= volume.length; high++) {
    held += volume[high - 1];
    while (held - volume[low] >= wanted) held -= volume[low++];
    if (held >= wanted && high - low < best[1] - best[0]) best = [low, high];
  }
  return best[1] - best[0] < volume.length / 3 ? best.map((at) => edges[at]) : null;
}
