// The timeline and the heat map.
// Each takes what it shows, and then a look: {width, colours, forPaper}.

import { scaleName } from "./clock.js";
import { LANES, placeFlags } from "./flags.js";
import { label, textWidth } from "./plot.js";
import { shade, stops } from "./theme.js";

export const ROW_HEIGHT = 19;
export const LANE_HEIGHT = 19;
const AXIS_HEIGHT = 26;

export const extent = (grid) => [grid.edges_ms[0], grid.edges_ms.at(-1)];

/** The timeline and the heat map share these, and so their axis. */
function sides({ width, forPaper }) {
  return { l: width < 560 ? 96 : Math.min(210, Math.round(width / 4.6)), r: forPaper ? 90 : 18 };
}

function timeAxis(grid, clock, plotWidth, { colours, forPaper }) {
  const ticks = clock.ticks(extent(grid), Math.max(3, plotWidth / 75));
  return {
    type: "linear",
    range: extent(grid),
    tickvals: ticks.map((tick) => tick.at),
    ticktext: ticks.map((tick) => tick.text),
    tickangle: 0,
    showgrid: true,
    gridcolor: colours.rule,
    zeroline: false,
    title: { text: forPaper ? label(`${clock.frame(extent(grid))} (${clock.zone})`) : "" },
  };
}

function steps(edges, counts, color, fillcolor) {
  const line = { shape: "hv", width: 1, color };
  return {
    type: "scatter",
    mode: "lines",
    x: edges,
    y: [...counts, counts.at(-1)],
    line,
    fill: "tozeroy",
    fillcolor,
  };
}

/** Counts in each interval, with numbered bursts marked and named. A `small` one stands by itself. */
export function timelineFigure({ grid, counts, bursts, clock, small, caption }, look) {
  const { width, colours, forPaper } = look;
  const { edges_ms: edges } = grid;
  const [start, end] = extent(grid);
  const margin = {
    ...(forPaper ? { l: 70, r: 24 } : small ? { l: 40, r: 18 } : sides(look)),
    t: (bursts.length ? LANES * LANE_HEIGHT : 0) + (forPaper && caption ? 44 : 8),
    b: forPaper ? 64 : AXIS_HEIGHT,
  };
  const [plotWidth, plotHeight] = [width - margin.l - margin.r, forPaper ? 240 : small ? 80 : 130];
  const top = Math.max(1, ...counts) * 1.04;

  const marks = bursts.flatMap((burst) => {
    const inside = [...counts.keys()].filter(
      (at) => edges[at + 1] > burst.frame[0] && edges[at] < burst.frame[1],
    );
    if (!inside.length) return [];
    const peak = inside.reduce((best, at) => (counts[at] > counts[best] ? at : best));
    const time = (edges[peak] + edges[peak + 1]) / 2;
    const x = margin.l + ((time - start) / (end - start)) * plotWidth;
    return [{ ...burst, low: inside[0], high: inside.at(-1) + 1, peak, time, x }];
  });
  const flags = placeFlags(marks, width);
  const above = (lanes) => 1 + (lanes * LANE_HEIGHT) / plotHeight;

  return {
    flags,
    data: [
      steps(edges, counts, colours.volume, colours.volumeFill),
      ...marks.map(({ low, high }) =>
        steps(edges.slice(low, high + 1), counts.slice(low, high), colours.burst, colours.burstFill),
      ),
    ],
    layout: {
      height: margin.t + plotHeight + margin.b,
      margin,
      title: { text: forPaper && caption ? label(caption) : "", font: { size: 14, color: colours.ink } },
      xaxis: {
        ...timeAxis(grid, clock, plotWidth, look),
        ticks: "outside",
        ticklen: 4,
        tickcolor: colours.volume,
      },
      yaxis: {
        range: [0, top],
        nticks: 4,
        tickformat: top < 4 ? ",d" : small ? "~s" : ",",
        dtick: top < 4 ? 1 : undefined,
        ticklabelstandoff: 6,
        gridcolor: colours.rule,
        zeroline: false,
        title: { text: forPaper ? `Posts per ${scaleName(grid.scale)}` : "" },
      },
      shapes: flags.map(({ time, peak, lane }) => ({
        type: "line",
        yref: "paper",
        x0: time,
        x1: time,
        y0: counts[peak] / top,
        y1: above(lane + 0.9),
        line: { width: 1, color: colours.burst },
      })),
      annotations: flags.map(({ time, lane, number, text, left, x }) => ({
        x: time,
        y: above(lane + 0.5),
        yref: "paper",
        xanchor: left === x ? "left" : "right",
        yanchor: "middle",
        borderpad: 3,
        showarrow: false,
        font: { color: colours.ink },
        text: `<span style="color:${colours.burst}"><b>${number}</b></span> ${label(text)}`,
      })),
    },
  };
}

/** Topics by time. Active cells are coloured by significance; under them, grey shows each topic's own volume. */
export function heatFigure({ grid, rows, clock }, look) {
  const { width, colours, forPaper } = look;
  const { edges_ms: edges } = grid;
  const margin = { ...sides(look), t: forPaper ? 12 : 0, b: forPaper ? 64 : 0 };
  const cells = rows.flatMap((row, y) => row.active.map(([at, significance]) => ({ y, at, significance })));
  const shares = ({ counts }) => {
    const most = Math.max(5, ...counts);
    return counts.map((count) => Math.sqrt(count / most));
  };
  const name = ({ terms }) => {
    const fitting = terms.filter(
      (_, at) => !at || textWidth(terms.slice(0, at + 1).join(" ")) < margin.l - 16,
    );
    return label(fitting.join(" "));
  };

  const quiet = {
    type: "heatmap",
    x: edges,
    z: rows.map(shares),
    zmin: 0,
    zmax: 1,
    ygap: 3,
    showscale: false,
  };
  const active = {
    type: "bar",
    orientation: "h",
    y: cells.map(({ y }) => y),
    base: cells.map(({ at }) => edges[at]),
    x: cells.map(({ at }) => edges[at + 1] - edges[at]),
    width: 0.84,
    marker: { color: cells.map(({ significance }) => shade(colours.ramp, significance)), line: { width: 0 } },
  };
  const colorbar = {
    title: { text: "Significance", side: "right" },
    thickness: 10,
    outlinewidth: 0,
    lenmode: "pixels",
    len: 160,
    y: 1,
    yanchor: "top",
  };
  const legend = {
    ...quiet,
    z: [[0]],
    opacity: 0,
    showscale: true,
    colorscale: stops(colours.ramp),
    colorbar,
  };
  return {
    data: [{ ...quiet, colorscale: stops(colours.quiet) }, active, ...(forPaper ? [legend] : [])],
    layout: {
      height: margin.t + Math.max(rows.length, forPaper ? 8 : 1) * ROW_HEIGHT + margin.b,
      margin,
      barmode: "overlay",
      xaxis: {
        ...timeAxis(grid, clock, width - margin.l - margin.r, look),
        showticklabels: forPaper,
        ticks: "",
      },
      yaxis: {
        range: [rows.length - 0.5, -0.5],
        showticklabels: forPaper,
        tickvals: forPaper ? [...rows.keys()] : [],
        ticktext: forPaper ? rows.map(name) : [],
        ticklabelstandoff: 6,
        ticks: "",
        tickfont: { color: colours.ink },
        showgrid: false,
        zeroline: false,
      },
    },
  };
}
