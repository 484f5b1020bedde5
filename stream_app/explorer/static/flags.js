// Where the moments' names stand: each is a flag on a stem, in one of a few lanes above the timeline.

import { termsOf } from "./moments.js";
import { textWidth } from "./plot.js";

const GAP = 4;
const BADGE_WIDTH = 16;

/** A number up to ten in a disc, so that it does not run into terms such as "2-1". */
export const badge = (number) => String.fromCodePoint("❶".codePointAt(0) + number - 1);

/**
 * Place flags, given as {x, number, terms} with the strongest first, between the pixels 0 and `width`, in
 * `lanes` {count, height, terms}. No flag touches another or crosses a stem. Crowded ones lose terms, and
 * one is left out if even its number won't fit. The best of a few orders is taken.
 */
export function placeFlags(flags, width, lanes) {
  const ranked = flags.map((flag, place) => ({ ...flag, place }));
  const inTime = ranked.toSorted((a, b) => a.x - b.x);
  const worth = (placed) =>
    placed.reduce((sum, { words, place }) => sum + 100 + Math.sqrt(words / (place + 1)), 0);
  const tries = [ranked, inTime, inTime.toReversed()].flatMap((order) =>
    Array.from({ length: lanes.terms + 1 }, (_, terms) => inOrder(order, width, { ...lanes, terms })),
  );
  return tries.reduce((best, placed) => (worth(placed) > worth(best) ? placed : best));
}

function inOrder(flags, width, lanes) {
  const placed = [];
  flags.forEach((flag, at) => {
    const waiting = flags.slice(at + 1);
    const spot = spots(flag, lanes).find(
      (spot) =>
        spot.left >= 0 &&
        spot.right <= width &&
        !placed.some((other) => clash(spot, other)) &&
        waiting.filter((other) => covers(spot, other)).length <= spot.lane,
    );
    if (spot) placed.push(spot);
  });
  return placed;
}

/** The places that a flag could take, best first. A flag that hangs over later ones leaves them lanes below. */
function spots(flag, { count, height, terms }) {
  return Array.from({ length: terms + 1 }, (_, dropped) => terms - dropped).flatMap((words) => {
    const text = termsOf(flag, words);
    const size = Math.max(height, BADGE_WIDTH + textWidth(` ${text}`) + 6);
    return Array.from({ length: count }, (_, lane) =>
      [flag.x, flag.x - size].map((left) => ({ ...flag, text, words, lane, left, right: left + size })),
    ).flat();
  });
}

const covers = (spot, { x }) => x > spot.left + 1 && x < spot.right - 1;

function clash(a, b) {
  if (a.lane === b.lane) return a.left < b.right + GAP && b.left < a.right + GAP;
  return a.lane < b.lane ? covers(a, b) : covers(b, a);
}
