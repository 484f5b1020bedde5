// Counts in each interval, with the numbered moments marked and flagged.

import { extent, frameShapes, isNarrow, sides, timeAxis } from "./axes.js";
import { durationName } from "./clock.js";
import { counted } from "./dom.js";
import { badge, placeFlags } from "./flags.js";
import { inTime, termsOf } from "./moments.js";
import { fitted, label } from "./plot.js";

const KEY_LINE = 17;

/** The lanes for flags. A finger needs tall ones, and on a phone there is room only for a number. */
function lanesFor(look) {
  if (look.forPaper) return { count: 5, height: 19, terms: 3 };
  if (isNarrow(look)) return { count: 3, height: 32, terms: 2 };
  return { count: 4, height: matchMedia("(pointer: coarse)").matches ? 32 : 21, terms: 3 };
}

function steps(edges, counts, color, fillcolor) {
  const line = { shape: "hv", width: 1, color };
  const y = [...counts, counts.at(-1)];
  return { type: "scatter", mode: "lines", x: edges, y, line, fill: "tozeroy", fillcolor };
}

/** The numbered moments that the chart reaches: their intervals [low, high), and where their stems stand. */
function marksOf({ grid, counts, moments }) {
  const { edges_ms: edges } = grid;
  return moments.flatMap((moment) => {
    const [start, end] = moment.frame;
    const inside = [...counts.keys()].filter((at) => edges[at + 1] > start && edges[at] < end);
    if (!moment.number || !inside.length) return [];
    const time = Math.max(start, edges[0]);
    return [{ ...moment, low: inside[0], high: inside.at(-1) + 1, time }];
  });
}

/** On paper nothing can be clicked, so a key under the chart spells out each flag. */
function key({ moments, clock, grid }, { colours }, plotWidth) {
  const flagged = inTime(moments.filter((moment) => moment.number));
  const perColumn = Math.ceil(flagged.length / 2);
  const line = (moment) =>
    `${clock.stamp(moment.frame[0], extent(grid)).join(" ")} · ${counted(moment.posts, "post")} · ${termsOf(moment)}`;
  return flagged.map((moment, at) => ({
    xref: "paper",
    yref: "paper",
    x: at < perColumn ? 0 : 0.5,
    y: 0,
    yshift: -58 - (at % perColumn) * KEY_LINE,
    xanchor: "left",
    yanchor: "top",
    showarrow: false,
    font: { color: colours.ink },
    text: numberedText(moment.number, fitted(line(moment), plotWidth / 2 - 28), colours),
  }));
}

const numberedText = (number, text, colours) =>
  `<span style="color:${colours.burst};font-size:15px">${badge(number)}</span>${text && ` ${label(text)}`}`;

/** A `small` one stands by itself, and has no flags. */
export function timelineFigure(shown, look) {
  const { grid, counts, small, caption } = shown;
  const { width, colours, forPaper } = look;
  const [start, end] = extent(grid);
  const lanes = lanesFor(look);
  const across = forPaper ? { l: 70, r: 24 } : small ? { l: 40, r: 18 } : sides(look);
  const plotWidth = width - across.l - across.r;
  const xOf = (time) => across.l + ((time - start) / (end - start)) * plotWidth;
  const marks = marksOf(shown).map((mark) => ({ ...mark, x: xOf(mark.time) }));
  const flags = placeFlags(marks, width, lanes);
  const notes = forPaper ? key(shown, look, plotWidth) : [];
  const used = Math.max(0, ...flags.map(({ lane }) => lane + 1));
  const spare = (lanes.count - used) * lanes.height; // goes to the plot, so that nothing under it moves
  const plotHeight = forPaper ? 190 : small ? 80 : 110 + spare;
  const margin = {
    ...across,
    t: used * lanes.height + (forPaper && caption ? 44 : 6),
    b: forPaper ? 64 + Math.ceil(notes.length / 2) * KEY_LINE : 26,
  };
  const top = Math.max(1, ...counts) * 1.04;
  const above = (count) => 1 + (count * lanes.height) / plotHeight;
  const stem = ({ time, low, lane }) => ({
    type: "line",
    yref: "paper",
    x0: time,
    x1: time,
    y0: counts[low] / top,
    y1: above(lane + 0.85),
    line: { width: 1, color: colours.burst },
  });
  const banner = ({ time, lane, number, text, left, x, isNew }) => ({
    x: time,
    y: above(lane + 0.5),
    yref: "paper",
    xanchor: left === x ? "left" : "right",
    yanchor: "middle",
    borderpad: 2,
    showarrow: false,
    bgcolor: isNew && !forPaper ? colours.fresh : undefined,
    font: { color: colours.ink },
    text: numberedText(number, text, colours),
  });

  return {
    flags,
    laneHeight: lanes.height,
    data: [
      steps(grid.edges_ms, counts, colours.volume, colours.volumeFill),
      ...marks.map(({ low, high }) =>
        steps(grid.edges_ms.slice(low, high + 1), counts.slice(low, high), colours.burst, colours.burstFill),
      ),
    ],
    layout: {
      height: margin.t + plotHeight + margin.b,
      margin,
      title: { text: forPaper && caption ? label(caption) : "", font: { size: 14, color: colours.ink } },
      xaxis: timeAxis(shown, plotWidth, look),
      yaxis: {
        range: [0, top],
        nticks: 4,
        tickformat: top < 4 ? ",d" : margin.l < 50 ? "~s" : ",",
        dtick: top < 4 ? 1 : undefined,
        ticklabelstandoff: 6,
        gridcolor: colours.rule,
        zeroline: false,
        title: { text: forPaper ? `Posts per ${durationName(grid.scale)}` : "", font: { size: 12 } },
      },
      shapes: [...frameShapes(shown, look), ...flags.map(stem)],
      annotations: [...flags.map(banner), ...notes],
    },
  };
}
