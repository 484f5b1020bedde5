// Light and dark. Each ramp changes steadily in lightness, so it reads without any sense of hue.

import { byId } from "./dom.js";

export const LIGHT = {
  paper: "#ffffff",
  ink: "#1b1d23",
  soft: "#5d6370",
  rule: "#e9eaee",
  volume: "#8b95a7",
  volumeFill: "#dde1e9",
  burst: "#b8480f",
  burstFill: "#f6b678",
  fresh: "#ffe9a8",
  chosen: "#1560c4",
  chosenFill: "rgba(21,96,196,0.11)",
  quiet: ["rgba(110,122,145,0)", "rgba(110,122,145,0.24)"],
  ramp: ["#f8c15c", "#ee7f3b", "#c8435a", "#84286f", "#35134f"],
};

const DARK = {
  paper: "#181a20",
  ink: "#e9eaee",
  soft: "#a0a6b4",
  rule: "#282b34",
  volume: "#7d889c",
  volumeFill: "#323846",
  burst: "#ffb066",
  burstFill: "#a85a22",
  fresh: "#59430f",
  quiet: ["rgba(140,152,178,0)", "rgba(140,152,178,0.24)"],
  ramp: ["#8a3aa0", "#c8497a", "#ee7752", "#fbb33f", "#fcf0a0"],
};

const STORED = "streamgrid-theme";
const root = document.documentElement;
const system = matchMedia("(prefers-color-scheme: dark)");
const isDark = () => (root.dataset.theme ? root.dataset.theme === "dark" : system.matches);

export const palette = () => (isDark() ? DARK : LIGHT);

/** A ramp as [share, colour] pairs. */
export const stops = (ramp) => ramp.map((colour, at) => [at / (ramp.length - 1), colour]);

/** The colour at `share`, from 0 to 1, between a ramp's stops. */
export function shade(ramp, share) {
  const scale = stops(ramp);
  const next = Math.max(
    1,
    scale.findIndex(([stop]) => stop >= share),
  );
  const [[from, low], [to, high]] = scale.slice(next - 1);
  const channel = (colour, at) => parseInt(colour.slice(at, at + 2), 16);
  const mixed = (at) =>
    channel(low, at) + ((channel(high, at) - channel(low, at)) * (share - from)) / (to - from);
  return `rgb(${[1, 3, 5].map((at) => Math.round(mixed(at)))})`;
}

export function onThemeChange(redraw) {
  system.addEventListener("change", redraw);
  new MutationObserver(redraw).observe(root, { attributeFilter: ["data-theme"] });
}

/** Make the #theme button work, and remember its choice. Until it is pressed, the system's setting holds. */
export function offerThemes() {
  byId("theme").onclick = () => {
    root.dataset.theme = isDark() ? "light" : "dark";
    storage()?.setItem(STORED, root.dataset.theme);
  };
}

/** A browser may be set to refuse it. */
function storage() {
  try {
    return localStorage;
  } catch {
    return null;
  }
}

if (storage()?.getItem(STORED)) root.dataset.theme = storage().getItem(STORED);
