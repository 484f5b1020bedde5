// Where the story is: which cells the heat map colours, which topics it shows, and in which order.

export const sum = (values) => values.reduce((total, value) => total + value, 0);

/** A topic has risen at twice its usual share; the colours end at 32 times. */
export const [LEAST_RISE, TOP_RISE] = [2, 32];
const LEAST_SURPRISE = 6;

/** Tell whether each word of a search is in the topic's name or one of its terms, or is its number. */
export function matches(row, search) {
  const bare = (text) =>
    text
      .normalize("NFKD")
      .replace(/\p{Diacritic}|^[#@]/gu, "")
      .toLowerCase();
  const texts = [nameOf(row), ...row.terms].map(bare);
  const words = search.split(/[\s,]+/).map(bare);
  return words.every((word) => word === String(row.topic) || texts.some((text) => text.includes(word)));
}

export const nameOf = ({ name, terms }) => name || terms.join(" ");

/**
 * The intervals in which a topic rose against the rest, as [interval, rise]. Its rise is its share of the
 * interval's posts over its share in all others. Chance must not explain it: with c posts where e were
 * expected, the Poisson log-likelihood ratio c ln(c/e) − (c − e) is at least LEAST_SURPRISE.
 */
export function rises(counts, volume) {
  const [own, all] = [sum(counts), sum(volume)];
  return counts.flatMap((count, at) => {
    const expected = (volume[at] * (own - count + 1)) / (all - volume[at] + 1);
    const rise = count / expected;
    const sure = count >= 3 && count * Math.log(rise) - (count - expected) >= LEAST_SURPRISE;
    return sure && rise >= LEAST_RISE ? [[at, rise]] : [];
  });
}

/** The two ways to colour. `level` takes a value to the ramp's 0 to 1, and `ticks` label the ramp. */
export const COLOURS = {
  rise: {
    title: "Times its usual share",
    cells: (row, grid) => rises(row.counts, grid.volume),
    level: (rise) => Math.min(1, Math.log(rise / LEAST_RISE) / Math.log(TOP_RISE / LEAST_RISE)),
    ticks: [2, 8, 32].map((rise) => [rise, `${rise}×`]),
    describe: (rise) => `${rise.toFixed(rise < 10 ? 1 : 0)} times its usual share`,
  },
  significance: {
    title: "Significance in a burst",
    cells: (row) => row.active,
    level: Math.sqrt, // most are small, so the colours change fastest there
    ticks: [0, 0.25, 1].map((share) => [share, `${share}`]),
    describe: (share) => `significance ${share.toFixed(2)}`,
  },
};

/** The posts in each run of a row's coloured cells. */
function runSizes({ cells, counts }) {
  const sizes = [];
  cells.forEach(([interval], at) => {
    if (cells[at - 1]?.[0] !== interval - 1) sizes.push(0);
    sizes[sizes.length - 1] += counts[interval];
  });
  return sizes;
}

/**
 * Keep the `most` rows that stand out most, by their posts in coloured `cells` times the share of their
 * posts that these are, and the `chosen` topic's. Topics with one main run come first, in the order of their
 * peaks, so that the event goes from the top left to the bottom right. Then come those that keep coming
 * back, and those with no colour.
 */
export function storyRows(rows, most, chosen) {
  const rated = rows.map((row) => {
    const lit = row.cells.map(([interval]) => interval);
    const peak = lit.reduce((best, at) => (row.counts[at] > row.counts[best] ? at : best), lit[0] ?? 0);
    const sizes = runSizes(row);
    const [coloured, posts] = [sum(sizes), sum(row.counts)];
    const group = !coloured ? 2 : Math.max(...sizes) < 0.4 * coloured ? 1 : 0;
    return { row, group, peak, weight: coloured * (coloured / posts), posts };
  });
  return rated
    .sort((a, b) => b.weight - a.weight || b.posts - a.posts)
    .filter(({ row }, place) => place < most || row.topic === chosen)
    .sort((a, b) => a.group - b.group || a.peak - b.peak)
    .map(({ row }) => row);
}

/** The order of topics after an update: as `before` while `frozen`, else as `wanted` but for the chosen one. */
export function steadyOrder(before, wanted, { frozen, chosen }) {
  if (frozen && before.length) return before;
  const place = before.indexOf(chosen);
  if (place < 0) return wanted;
  const others = wanted.filter((topic) => topic !== chosen);
  const fillers = before.filter((topic) => topic !== chosen && !others.includes(topic));
  return [...others, ...fillers.slice(0, Math.max(0, place - others.length))].toSpliced(place, 0, chosen);
}
