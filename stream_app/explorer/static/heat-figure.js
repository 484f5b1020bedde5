// Topics by time. The cells that stand out are coloured; under them, grey shows each topic's own volume.

import { frameShapes, isNarrow, sides, timeAxis } from "./axes.js";
import { fitted, label } from "./plot.js";
import { nameOf } from "./story.js";
import { shade, stops } from "./theme.js";

const STRIP = 16;

/** On a phone a name has a line of its own, above its strip of cells. */
const rowHeight = (look) => (isNarrow(look) ? 44 : STRIP + 3);

/** An invisible trace, for the sake of its colour bar. */
function legend(colouring, { colours }, x) {
  const colorbar = {
    title: { text: colouring.title, side: "right", font: { size: 12 } },
    tickvals: colouring.ticks.map(([value]) => colouring.level(value)),
    ticktext: colouring.ticks.map(([, text]) => text),
    thickness: 10,
    outlinewidth: 0,
    lenmode: "pixels",
    len: 160,
    y: 1,
    yanchor: "top",
  };
  return {
    type: "heatmap",
    x,
    z: [[0]],
    zmin: 0,
    zmax: 1,
    opacity: 0,
    colorscale: stops(colours.ramp),
    colorbar,
  };
}

export function heatFigure(shown, look) {
  const { grid, rows, colouring } = shown;
  const { width, colours, forPaper } = look;
  const { edges_ms: edges } = grid;
  const margin = forPaper ? { l: 230, r: 90, t: 12, b: 64 } : { ...sides(look), t: 0, b: 0 };
  const height = rowHeight(look);
  const drop = isNarrow(look) ? 0.5 - (STRIP / 2 + 2) / height : 0;
  const cells = rows.flatMap((row, y) => row.cells.map(([at, value]) => ({ y, at, value })));
  const shares = ({ counts }) => {
    const most = Math.max(5, ...counts);
    return counts.map((count) => Math.sqrt(count / most));
  };
  const quiet = {
    type: "heatmap",
    x: edges,
    z: rows.map(shares),
    zmin: 0,
    zmax: 1,
    ygap: height - STRIP,
    showscale: false,
    colorscale: stops(colours.quiet),
  };
  const coloured = {
    type: "bar",
    orientation: "h",
    y: cells.map(({ y }) => y),
    base: cells.map(({ at }) => edges[at]),
    x: cells.map(({ at }) => edges[at + 1] - edges[at]),
    width: STRIP / height,
    marker: {
      color: cells.map(({ value }) => shade(colours.ramp, colouring.level(value))),
      line: { width: 0 },
    },
  };
  const axis = timeAxis(shown, width - margin.l - margin.r, look);
  return {
    rowHeight: height,
    narrow: isNarrow(look),
    data: [quiet, coloured, ...(forPaper ? [legend(colouring, look, edges)] : [])],
    layout: {
      height: margin.t + Math.max(rows.length, forPaper ? 8 : 1) * height + margin.b,
      margin,
      barmode: "overlay",
      shapes: frameShapes(shown, look),
      xaxis: forPaper ? axis : { ...axis, showticklabels: false, ticks: "" },
      yaxis: {
        range: [rows.length - 0.5 - drop, -0.5 - drop],
        showticklabels: forPaper,
        tickvals: forPaper ? [...rows.keys()] : [],
        ticktext: forPaper ? rows.map((row) => label(fitted(nameOf(row), margin.l - 16))) : [],
        ticklabelstandoff: 6,
        ticks: "",
        tickfont: { color: colours.ink },
        showgrid: false,
        zeroline: false,
      },
    },
  };
}
