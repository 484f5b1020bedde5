// What the timeline and the heat map have in common. A figure takes what it shows, and then a look:
// {width, colours, forPaper}.

import { label } from "./plot.js";

export const extent = (grid) => [grid.edges_ms[0], grid.edges_ms.at(-1)];

export const isNarrow = ({ width }) => width < 560;

/** The two share these margins, and so their axis. */
export function sides(look) {
  return { l: isNarrow(look) ? 34 : Math.min(230, Math.round(look.width / 4.3)), r: 18 };
}

export const timeTicks = ({ grid, clock }, plotWidth) =>
  clock.ticks(extent(grid), Math.max(3, plotWidth / 75));

/** On paper, the axis names all that a caption would have to: the frame, the zone and any filter. */
export function timeAxis(shown, plotWidth, { colours, forPaper }) {
  const { grid, clock, frame } = shown;
  const ticks = timeTicks(shown, plotWidth);
  const caption = [
    `${clock.frame(extent(grid))} (${clock.zone})`,
    frame && `chosen: ${clock.frame(frame)}`,
    grid.limits && `only posts ${grid.limits}`,
  ];
  return {
    type: "linear",
    range: extent(grid),
    tickvals: ticks.map((tick) => tick.at),
    ticktext: ticks.map((tick) => tick.text),
    tickangle: 0,
    ticks: "outside",
    ticklen: 4,
    tickcolor: colours.volume,
    showgrid: true,
    gridcolor: colours.rule,
    zeroline: false,
    title: {
      text: forPaper ? label(caption.filter(Boolean).join(" · ")) : "",
      font: { size: 12 },
      standoff: 8,
    },
  };
}

/** The chosen frame, as a list of shapes. On the screen the surface draws it. */
export function frameShapes({ grid, frame }, { colours, forPaper }) {
  const [start, end] = extent(grid);
  if (!forPaper || !frame || frame[1] <= start || frame[0] >= end) return [];
  const [x0, x1] = [Math.max(start, frame[0]), Math.min(end, frame[1])];
  const line = { width: 1, color: colours.chosen };
  return [{ type: "rect", yref: "paper", x0, x1, y0: 0, y1: 1, line, fillcolor: colours.chosenFill }];
}
