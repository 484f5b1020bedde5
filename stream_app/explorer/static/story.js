// Where the story is: which topics the heat map shows, in which order, and which frame is worth a zoom.

const sum = (values) => values.reduce((total, value) => total + value, 0);

/** Tell whether each word of a search is in one of the topic's terms, or is its number. */
export function matches({ topic, terms }, search) {
  const bare = (text) => text.normalize("NFKD").replace(/\p{Diacritic}|^[#@]/gu, "").toLowerCase();
  const words = search.split(/[\s,]+/).map(bare);
  return words.every((word) => word === String(topic) || terms.some((term) => bare(term).includes(word)));
}

/**
 * Keep the `most` rows that burst most, by their posts in bursts times the share of their posts that
 * these are, which keeps steady chatter out. Order them by when each burst hardest, so that the event
 * runs from the top left to the bottom right. Topics that never burst come last.
 */
export function storyRows(rows, most) {
  const rated = rows.map((row) => {
    const active = row.active.map(([interval]) => interval);
    const peak = active.reduce((best, at) => (row.counts[at] > row.counts[best] ? at : best), active[0]);
    const [bursting, posts] = [sum(active.map((interval) => row.counts[interval])), sum(row.counts)];
    return { row, peak: peak ?? row.counts.length, weight: bursting * (bursting / posts), posts };
  });
  return rated
    .sort((a, b) => b.weight - a.weight || b.posts - a.posts)
    .slice(0, most)
    .sort((a, b) => a.peak - b.peak)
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
