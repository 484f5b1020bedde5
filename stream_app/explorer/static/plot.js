// The way to plotly. It only draws: pointers, keys and hover text are handled in surface.js.

import { button, download, el } from "./dom.js";
import { LIGHT, onThemeChange, palette } from "./theme.js";

const FONT = { family: "Inter, system-ui, Helvetica, Arial, sans-serif", size: 12 };
const SAVED_WIDTH = 1100;
const PRINTED_WIDTH = 860;
const ruler = new OffscreenCanvas(1, 1).getContext("2d");
ruler.font = `${FONT.size}px ${FONT.family}`;

export const textWidth = (text) => ruler.measureText(text).width;

/** Cut a text short, if it is wider than so many pixels. */
export function fitted(text, width) {
  let letters = [...text];
  while (letters.length > 1 && textWidth(`${letters.join("")}…`) > width) letters = letters.slice(0, -1);
  return letters.join("") === text ? text : `${letters.join("").trimEnd()}…`;
}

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

const onPaper = (width) => ({ width, colours: LIGHT, forPaper: true });

/** A chart whose `node` follows its container's width and the theme. Its `paper` takes its place in print. */
export class Plot {
  /** `figure({width, colours, forPaper})` returns {data, layout, ...}; `drawn` gets that after each drawing. */
  constructor(drawn = () => {}, printedWidth = PRINTED_WIDTH) {
    this.node = el("div.plot", { "aria-hidden": "true" });
    this.paper = el("div.paper");
    this.drawn = drawn;
    addEventListener("beforeprint", () => this.print(printedWidth));
    matchMedia("print").addEventListener("change", ({ matches }) => matches && this.print(printedWidth));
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
    this.paper.hidden = !this.figure;
    if (!this.figure || !this.width) return;
    const look = { width: this.width, colours: palette(), forPaper: false };
    const figure = this.figure(look);
    Plotly.react(this.node, { ...themed(figure, look), config: { staticPlot: true } });
    this.drawn(figure);
  }

  /** The page's width is not known before it is printed, so this drawing is one that scales. */
  print(width) {
    if (!this.figure) return;
    const figure = themed(this.figure(onPaper(width)), onPaper(width));
    Plotly.react(this.paper, { ...figure, config: { staticPlot: true } });
    this.paper.style.aspectRatio = width / figure.layout.height;
    for (const layer of this.paper.querySelectorAll(".main-svg"))
      layer.setAttribute("viewBox", `0 0 ${width} ${figure.layout.height}`);
  }

  /** Buttons that save the chart with its own axes and legend, dark on white whatever the theme. */
  saveButtons(name) {
    const save = async (format) => {
      if (!this.figure) return;
      const figure = themed(this.figure(onPaper(SAVED_WIDTH)), onPaper(SAVED_WIDTH));
      const size = { width: SAVED_WIDTH, height: figure.layout.height };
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
