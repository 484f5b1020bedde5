// The way to plotly. It only draws: pointers, keys and hover text are handled in surface.js.

import { button, download, el } from "./dom.js";
import { LIGHT, onThemeChange, palette } from "./theme.js";

const FONT = { family: "Inter, system-ui, Helvetica, Arial, sans-serif", size: 12 };
const PAPER_WIDTH = 1100;
const ruler = new OffscreenCanvas(1, 1).getContext("2d");
ruler.font = `${FONT.size}px ${FONT.family}`;

export const textWidth = (text) => ruler.measureText(text).width;

/** Plotly reads tags and entities in every label, so whatever comes from posts goes through this. */
export const label = (text) =>
  text
    .replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069\ufffe\uffff]/gu, " ")
    .replaceAll("&", "&amp;")
    .replaceAll("<", "&lt;")
    .replaceAll(">", "&gt;");

function themed({ data, layout }, { width, colours, forPaper }) {
  const ground = forPaper ? colours.paper : "rgba(0,0,0,0)";
  const font = { ...FONT, color: colours.soft };
  return {
    data,
    layout: { width, font, paper_bgcolor: ground, plot_bgcolor: ground, showlegend: false, ...layout },
  };
}

/** A chart that follows its container's width and the theme. */
export class Plot {
  /** `figure({width, colours, forPaper})` returns {data, layout, ...}; `drawn` gets that after each drawing. */
  constructor(drawn = () => {}) {
    this.node = el("div.plot", { "aria-hidden": "true" });
    this.drawn = drawn;
    new ResizeObserver(() => {
      if (this.node.clientWidth !== this.width) requestAnimationFrame(() => this.redraw());
    }).observe(this.node);
    onThemeChange(() => this.redraw());
  }

  draw(figure) {
    this.figure = figure;
    this.redraw();
  }

  redraw() {
    this.width = this.node.clientWidth;
    if (!this.figure || !this.width) return;
    const look = { width: this.width, colours: palette(), forPaper: false };
    const figure = this.figure(look);
    Plotly.react(this.node, { ...themed(figure, look), config: { staticPlot: true } });
    this.drawn(figure);
  }

  /** Buttons that save the chart with its own axes and legend, dark on white whatever the theme. */
  saveButtons(name) {
    const save = async (format) => {
      if (!this.figure) return;
      const look = { width: PAPER_WIDTH, colours: LIGHT, forPaper: true };
      const figure = themed(this.figure(look), look);
      const size = { width: PAPER_WIDTH, height: figure.layout.height };
      const scale = format === "png" ? Math.min(3, 16_000 / size.height) : 1; // the tallest canvas of some browsers
      download(
        `${name.replaceAll(" ", "-")}.${format}`,
        await Plotly.toImage(figure, { format, scale, ...size }),
      );
    };
    const saver = (format) =>
      button(format.toUpperCase(), () => save(format), {
        "aria-label": `Save the ${name} as ${format.toUpperCase()}`,
      });
    return el("span.saves", {}, saver("png"), saver("svg"));
  }
}
