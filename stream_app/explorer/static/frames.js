// Which frames a view comes to in an event, and where a zoom leads.

import { duration, frameOf, MINUTE, SECOND } from "./clock.js";

const SHORTEST_ZOOM = 20 * SECOND;

export const span = ([start, end]) => end - start;

/** Give a frame's open sides the event's own. */
function closed(frame, whole) {
  const start = frame[0] ?? Math.min(whole[0], frame[1] - SECOND);
  return [start, frame[1] ?? Math.max(whole[1], start + SECOND)];
}

/**
 * Return the event's `whole` frame, the one that the charts have `shown`, and the `chosen` one or null.
 * The event ends at its latest post that no wrong clock dated. Without a zoom the charts show its `busy`
 * frame, if it has one, and all that has arrived since.
 */
export function framesOf({ frame, zoom, last }, { status, busy, grew }) {
  const now = Date.parse(status.now);
  const [start, end] = frameOf(status);
  const whole = [Math.min(start, now - SECOND), grew ? now : Math.min(end, now)];
  const opening = busy ? [frameOf(busy)[0], grew ? now : frameOf(busy)[1]] : whole;
  const shown = last ? [Math.max(whole[0], now - duration(last)), now] : zoom ? closed(zoom, whole) : opening;
  return { whole, shown, chosen: frame && closed(frame, whole) };
}

/** The chosen frame if that is nearer; else the half of the charts with most posts. Null at the limit. */
export function zoomedIn({ shown, chosen }, { volume, edges_ms: edges }) {
  if (chosen && span(chosen) > 0 && span(chosen) < span(shown)) return chosen;
  if (span(shown) < 2 * SHORTEST_ZOOM) return null;
  const half = span(shown) / 2;
  const held = (start) =>
    volume.reduce((sum, count, at) => sum + (edges[at] >= start && edges[at + 1] <= start + half) * count, 0);
  const starts = [4, 3, 5, 2, 6, 1, 7, 0, 8].map((eighths) => shown[0] + (half * eighths) / 8);
  const start = starts.reduce((best, start) => (held(start) > held(best) ? start : best));
  return rounded([start, start + half], shown);
}

/** Three times the charts' frame, inside the event; null if that is all of it. */
export function zoomedOut({ shown, whole }) {
  const wanted = 3 * span(shown);
  if (wanted >= span(whole)) return null;
  const start = Math.max(whole[0], Math.min(shown[0] - span(shown), whole[1] - wanted));
  return rounded([start, start + wanted], whole);
}

function rounded([start, end], [first, last]) {
  const unit = end - start < 10 * MINUTE ? SECOND : MINUTE;
  return [Math.max(first, Math.floor(start / unit) * unit), Math.min(last, Math.ceil(end / unit) * unit)];
}
