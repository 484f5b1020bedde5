// Times in a named zone. An instant is in epoch milliseconds; a frame is [start, end) as a pair of them.

const MINUTE = 60_000;
const DAY = 1440 * MINUTE;
const TICK_STEPS = [
  ...[1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720].map((minutes) => minutes * MINUTE),
  ...[1, 2, 4, 7, 14, 28, 91, 182, 365, 1826, 18262].map((days) => days * DAY),
];
const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");
const UNITS = { m: "minute", h: "hour", d: "day" };

export const iso = (instant) => new Date(instant).toISOString().replace(".000Z", "Z");

/** The frame of a reply or a burst. */
export const frameOf = (reply) => [Date.parse(reply.from), Date.parse(reply.to)];

/** "15m" is "15 minutes", and "1h" is "hour". */
export function scaleName(scale) {
  const [count, unit] = [parseInt(scale), UNITS[scale.at(-1)]];
  return count === 1 ? unit : `${count} ${unit}s`;
}

export class Clock {
  /** Throws a RangeError for a zone that the browser does not know. */
  constructor(zone) {
    this.zone = zone;
    const fields = ["year", "month", "day", "hour", "minute", "second"].map((name) => [name, "numeric"]);
    this.format = new Intl.DateTimeFormat("en-US", {
      timeZone: zone,
      hourCycle: "h23",
      ...Object.fromEntries(fields),
    });
  }

  /** What a clock in the zone reads, as the instant at which a clock in UTC reads the same. */
  wall(instant) {
    const at = Object.fromEntries(
      this.format.formatToParts(instant).map(({ type, value }) => [type, +value]),
    );
    return Date.UTC(at.year, at.month - 1, at.day, at.hour, at.minute, at.second);
  }

  instant(wall) {
    const guess = wall - (this.wall(wall) - wall);
    return wall - (this.wall(guess) - guess);
  }

  /** Read ISO 8601; a time without an offset is in the zone. Anything else is NaN. */
  parse(text) {
    const [, day, time = "T00:00", offset] =
      text.match(/^(\d{4}-\d\d-\d\d)(T[\d:.]+)?(Z|[-+ ]\d\d:\d\d)?$/) ?? [];
    const instant = day ? Date.parse(day + time + (offset?.replace(" ", "+") ?? "Z")) : NaN; // + arrives as a space
    return offset || Number.isNaN(instant) ? instant : this.instant(instant);
  }

  /** The value of a datetime-local field. */
  local(instant) {
    return new Date(this.wall(instant)).toISOString().slice(0, 19);
  }

  time(instant, { seconds = false } = {}) {
    return this.local(instant).slice(11, seconds ? 19 : 16);
  }

  day(instant, { year = false } = {}) {
    const date = new Date(this.wall(instant));
    return `${date.getUTCDate()} ${MONTHS[date.getUTCMonth()]}${year ? ` ${date.getUTCFullYear()}` : ""}`;
  }

  oneDay([start, end]) {
    return this.local(start).slice(0, 10) === this.local(Math.max(start, end - 1)).slice(0, 10);
  }

  /** "18 Jun 2014, 16:20 – 16:25", with seconds only where minutes would hide most of the frame. */
  frame([start, end], { year = true } = {}) {
    const seconds = end - start < 10 * MINUTE && Boolean(start % MINUTE || end % MINUTE);
    const [from, to] = [start, end].map((instant) => this.time(instant, { seconds }));
    if (this.oneDay([start, end])) return `${this.day(start, { year })}, ${from} – ${to}`;
    const twoYears = this.local(start).slice(0, 4) !== this.local(end).slice(0, 4);
    return `${this.day(start, { year: year && twoYears })}, ${from} – ${this.day(end, { year })}, ${to}`;
  }

  /** At most `most` round times of the frame, as {at, text}. Midnight is named by its day. */
  ticks([start, end], most) {
    const step = TICK_STEPS.find((step) => (end - start) / step <= most) ?? TICK_STEPS.at(-1);
    const ticks = new Map();
    for (let wall = Math.ceil(this.wall(start) / step) * step; this.instant(wall) <= end; wall += step) {
      const at = this.instant(wall);
      ticks.set(at, wall % DAY ? this.time(at) : this.day(at, { year: step > 28 * DAY }));
    }
    return [...ticks].map(([at, text]) => ({ at, text }));
  }
}
