// Which topics the heat map shows, and in which order.

const sum = (values) => values.reduce((total, value) => total + value, 0);

/** Tell whether each word of a search is in one of the topic's terms, or is its number. */
export function matches({ topic, terms }, search) {
  const bare = (text) => text.normalize("NFKD").replace(/\p{Diacritic}|^[#@]/gu, "").toLowerCase();
  const words = search.split(/[\s,]+/).map(bare);
  return words.every((word) => word === String(topic) || terms.some((term) => bare(term).includes(word)));
}

/**
 * Keep the `most` rows with the most posts in bursts, and order them by when each burst hardest, so
 * that the event runs from the top left to the bottom right. Topics that never burst come last.
 */
export function storyRows(rows, most) {
  const rated = rows.map((row) => {
    const active = row.active.map(([interval]) => interval);
    const peak = active.reduce((best, at) => (row.counts[at] > row.counts[best] ? at : best), active[0]);
    const weight = sum(active.map((interval) => row.counts[interval]));
    return { row, peak: peak ?? row.counts.length, weight, posts: sum(row.counts) };
  });
  return rated
    .sort((a, b) => b.weight - a.weight || b.posts - a.posts)
    .slice(0, most)
    .sort((a, b) => a.peak - b.peak)
    .map(({ row }) => row);
}
