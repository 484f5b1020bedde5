// Times in a named zone. An instant is in epoch milliseconds; a frame is [start, end) as a pair of them.

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const DAY = 1440 * MINUTE;
const MONTH = 30 * DAY;
const TICK_STEPS = [
  ...[1, 2, 5, 10, 15, 30].map((seconds) => seconds * SECOND),
  ...[1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720].map((minutes) => minutes * MINUTE),
  ...[1, 2, 4, 7, 14].map((days) => days * DAY),
  ...[1, 3, 6, 12, 24, 60, 120, 240, 600].map((months) => months * MONTH),
];
const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");
const UNITS = { s: ["second", SECOND], m: ["minute", MINUTE], h: ["hour", 60 * MINUTE], d: ["day", DAY] };

export const iso = (instant) => new Date(instant).toISOString().replace(".000Z", "Z");

/** The frame of a reply or a moment. */
export const frameOf = (reply) => [Date.parse(reply.from), Date.parse(reply.to)];

export const isDuration = (text) => /^[1-9]\d{0,5}[smhd]$/.test(text);

/** "15m" is 900,000. */
export const duration = (text) => parseInt(text) * UNITS[text.at(-1)][1];

/** "15m" is "15 minutes", and "1h" is "hour". */
export function durationName(text) {
  const [count, [unit]] = [parseInt(text), UNITS[text.at(-1)]];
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

  /** Read ISO 8601 or, given the instant that it is `near`, a time of day. Anything else is NaN. */
  parse(text, near) {
    if (/^\d?\d:\d\d(:\d\d)?$/.test(text) && near !== undefined) {
      const on = (day) => this.parse(`${this.local(day).slice(0, 10)}T${text.replace(/^\d:/, "0$&")}`);
      return [near - DAY, near, near + DAY].map(on).find((at) => Math.abs(at - near) <= DAY / 2) ?? NaN;
    }
    const [, day, time = "00:00", offset] =
      text.toUpperCase().match(/^([12]\d{3}-\d\d-\d\d)(?:[T ]([\d:.]+))?(Z|[-+ ]\d\d:\d\d)?$/) ?? [];
    const instant = day ? Date.parse(`${day}T${time}${offset?.replace(" ", "+") ?? "Z"}`) : NaN; // + arrives as a space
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

  /** Tell whether a frame's first and last instants agree in so many letters: 4 for a year, 10 for a day. */
  agree([start, end], letters) {
    return this.local(start).slice(0, letters) === this.local(Math.max(start, end - 1)).slice(0, letters);
  }

  /** [day, time] of an instant, with as much as tells it from the rest of a frame. The day may be empty. */
  stamp(instant, frame) {
    const around = [Math.min(instant, frame[0]), Math.max(instant + 1, frame[1])];
    return [
      this.agree(around, 10) ? "" : this.day(instant, { year: !this.agree(around, 4) }),
      this.time(instant, { seconds: around[1] - around[0] <= 10 * MINUTE }),
    ];
  }

  /** "18 Jun 2014, 16:20 – 16:25", with seconds only where minutes would hide most of the frame. */
  frame(frame) {
    const [start, end] = frame;
    const [opens, closes] = frame.map((instant) => end > start && this.wall(instant) % DAY === 0);
    const seconds = end - start < 10 * MINUTE && Boolean(start % MINUTE || end % MINUTE);
    const [from, to] = [this.time(start, { seconds }), closes ? "24:00" : this.time(end, { seconds })];
    const first = this.day(start, { year: !this.agree(frame, 4) });
    const last = this.day(Math.max(start, end - 1), { year: true });
    if (this.agree(frame, 10)) return opens && closes ? last : `${last}, ${from} – ${to}`;
    return opens && closes ? `${first} – ${last}` : `${first}, ${from} – ${last}, ${to}`;
  }

  /** At most `most` round times of the frame, as {at, text}. Midnight is named by its day. */
  ticks([start, end], most) {
    const step = TICK_STEPS.find((step) => (end - start) / step <= most) ?? TICK_STEPS.at(-1);
    const first = new Date(this.wall(start));
    const months = step / MONTH;
    const month = Math.floor((first.getUTCFullYear() * 12 + first.getUTCMonth()) / months) * months;
    const wallOf = (count) =>
      months >= 1
        ? Date.UTC(2000, month + count * months - 2000 * 12)
        : (Math.floor(first / step) + count) * step;
    const name = (at, wall) => {
      if (months >= 1) return this.day(at, { year: true }).slice(months >= 12 ? -4 : 2);
      return wall % DAY ? this.time(at, { seconds: step < MINUTE }) : this.day(at);
    };
    const ticks = new Map();
    for (let count = 0, at; (at = this.instant(wallOf(count))) <= end; count++)
      if (at >= start) ticks.set(at, name(at, wallOf(count)));
    return [...ticks].map(([at, text]) => ({ at, text }));
  }
}
