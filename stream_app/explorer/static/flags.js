// Where the bursts' names stand: each is a flag on a stem, in one of a few lanes above the timeline.

import { frameOf } from "./clock.js";
import { textWidth } from "./plot.js";

export const LANES = 3;
const GAP = 10;

/** Give bursts their frames, and number them in time order. They stay in the order given. */
export function numbered(bursts) {
  const starts = bursts.map((burst) => Date.parse(burst.from)).sort((a, b) => a - b);
  return bursts.map((burst) => ({
    ...burst,
    frame: frameOf(burst),
    number: starts.indexOf(Date.parse(burst.from)) + 1,
  }));
}

/**
 * Place flags, given as {x, number, terms} with the strongest first, between the pixels 0 and `width`.
 * No flag touches another or a stem; a crowded one loses terms, and is left out if even its number won't fit.
 */
export function placeFlags(flags, width) {
  const placed = [];
  for (const flag of flags) {
    const waiting = flags.slice(flags.indexOf(flag) + 1);
    const spot = spots(flag).find(
      (spot) =>
        spot.left >= 0 &&
        spot.right <= width &&
        !placed.some((other) => clash(spot, other)) &&
        waiting.filter((other) => covers(spot, other)).length <= spot.lane,
    );
    if (spot) placed.push(spot);
  }
  return placed;
}

/** The places that a flag could take, best first. A flag that hangs over weaker bursts leaves them lanes below. */
function spots(flag) {
  return [3, 2, 1, 0].flatMap((count) => {
    const text = flag.terms.slice(0, count).join(" ");
    const size = textWidth(`${flag.number}  ${text}`) + 8;
    return Array.from({ length: LANES }, (_, lane) =>
      [flag.x, flag.x - size].map((left) => ({ ...flag, text, lane, left, right: left + size })),
    ).flat();
  });
}

const covers = (spot, { x }) => x > spot.left - 3 && x < spot.right + 3;

function clash(a, b) {
  if (a.lane === b.lane) return a.left < b.right + GAP && b.left < a.right + GAP;
  return a.lane < b.lane ? covers(a, b) : covers(b, a);
}
