// Plots. Plotly is large, so it is fetched when the first one is drawn.

import { installed } from "./api.js";
import { fill, h } from "./dom.js";
import { actions, button, named, notice } from "./widgets.js";

let loading;

async function fetchPlotly() {
  // With these ids taken, Plotly leaves out its styles for maps, which the page's policy would refuse.
  document.head.append(...(await installed()).map_styles.map((id) => h("template", { id })));
  await new Promise((onload, onerror) =>
    document.head.append(h("script", { src: "console/plotly.min.js", onload, onerror })),
  );
}

/** One of the style sheet's colours, such as "bad". It gets its value in each drawing, so follows the scheme. */
export const colour = (name) => `--${name}`;
export const seriesColour = (index) => colour(`series-${(index % 10) + 1}`);

/** Plotly reads tags and links in its texts, so users' words must pass through this. */
export const plain = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

export const axis = (title, more) => ({
  title: { text: plain(title), standoff: 8, font: { size: 12 } },
  gridcolor: colour("grid"),
  linecolor: colour("line"),
  showline: true,
  zeroline: false,
  automargin: true,
  exponentformat: "e",
  minexponent: 6,
  ...more,
});

const CONFIG = {
  displayModeBar: false,
  showTips: false,
  showAxisRangeEntryBoxes: false,
  doubleClick: "autosize",
};
const dark = matchMedia("screen and (prefers-color-scheme: dark)");
const touch = matchMedia("(pointer: coarse)");

/** Made by `plot`. It draws while it is on the page, and frees Plotly's memory when it leaves. */
class Plot extends HTMLElement {
  area = h("div.area");
  axes = ["xaxis"];
  // On a touch screen, a drag over a plot scrolls the page until the user asks otherwise.
  #drags = !touch.matches;
  #figure;
  #resizes = new ResizeObserver(() => this.area.data && Plotly.Plots.resize(this.area));

  #redraw = () => this.#draw();

  connectedCallback() {
    this.#resizes.observe(this.area);
    dark.addEventListener("change", this.#redraw);
    this.#draw();
  }

  disconnectedCallback() {
    this.#resizes.disconnect();
    dark.removeEventListener("change", this.#redraw);
    if (this.area.data) Plotly.purge(this.area);
  }

  /** New data keep the user's zoom, unless the layout has a new `uirevision`. */
  show(traces, layout) {
    const figure = JSON.stringify({ traces, layout });
    if (figure === this.#figure) return this;
    this.#figure = figure;
    this.#draw();
    return this;
  }

  async #draw() {
    if (!this.isConnected || !this.#figure) return;
    try {
      await (loading ??= fetchPlotly());
    } catch {
      loading = null;
      return fill(this.area, notice("bad", "The plotting script could not be fetched. Reload the page."));
    }
    if (!this.isConnected) return;
    const { traces, layout } = JSON.parse(this.#figure);
    const old = this.area.layout;
    const zoomed = old?.uirevision === layout.uirevision && old?.xaxis.autorange === false;
    const ownLook = {
      font: { family: getComputedStyle(this).fontFamily, size: 12, color: colour("muted") },
      paper_bgcolor: "transparent",
      plot_bgcolor: "transparent",
      margin: { l: 60, r: 12, t: 12, b: 40 },
      legend: { orientation: "h", x: 0, xref: "container", y: 1, yref: "container", yanchor: "top" },
      hoverlabel: { namelength: -1 },
      dragmode: this.#drags && "zoom",
    };
    const xaxis = { ...layout.xaxis, ...(zoomed && { range: old.xaxis.range, autorange: false }) };
    const figure = { data: traces, layout: { ...ownLook, ...layout, xaxis } };
    paint(figure, getComputedStyle(this));
    await Plotly.react(this.area, { ...figure, config: CONFIG });
    if (!old && this.onPick) this.area.on?.("plotly_click", ({ points }) => this.onPick(points[0]));
  }

  /** Scale the view about its middle, and shift it by a share of its width. */
  move(scale, shift) {
    if (!this.area.data) return;
    for (const name of shift ? ["xaxis"] : this.axes) {
      const { range, type } = this.area.layout[name];
      const [low, high] = range.map((end) => (type === "date" ? asMilliseconds(end) : end));
      const [middle, half] = [(low + high) / 2 + shift * (high - low), (scale * (high - low)) / 2];
      const ends = [middle - half, middle + half];
      this.zoomTo(type === "date" ? ends.map((end) => new Date(end).toISOString().slice(0, -1)) : ends, name);
    }
  }

  zoomTo(range, name = "xaxis") {
    if (this.area.data) Plotly.relayout(this.area, { [`${name}.range`]: range });
  }

  showAll() {
    const axes = Object.keys(this.area.layout ?? {}).filter((name) => /^[xy]axis/.test(name));
    if (axes.length)
      Plotly.relayout(this.area, Object.fromEntries(axes.map((name) => [`${name}.autorange`, true])));
  }

  toggleDragging() {
    this.#drags = !this.#drags;
    if (this.area.data) Plotly.relayout(this.area, { dragmode: this.#drags && "zoom" });
    return this.#drags;
  }
}
customElements.define("dx-plot", Plot);

/** Give each `colour` in a figure its present value. */
function paint(part, style, inColour = false) {
  for (const key of Object.keys(part)) {
    const [value, isColour] = [part[key], inColour || key.includes("color")];
    if (value && typeof value === "object") paint(value, style, isColour);
    else if (isColour && /^--/.test(value)) part[key] = style.getPropertyValue(value).trim();
  }
}

/** Plotly's dates have no zone, and may stop after the day, the hour or the minute. */
function asMilliseconds(text) {
  const [day, clock = "00"] = text.split(/[ T]/);
  return Date.parse(`${day}T${clock.includes(":") ? clock : `${clock}:00`}Z`);
}

/**
 * A plot whose buttons do by keyboard or tap what a mouse does by dragging.
 * `views` names ranges of x, and `onPick` gets a point that is clicked.
 */
export function plot(title, { height = 240, views = {}, control = null, bothAxes = false, onPick } = {}) {
  const element = h("dx-plot", { role: "group", "aria-label": title });
  const tool = (sign, name, work) => button(sign, work, named(name));
  const drag = button("Drag to zoom", () => (drag.ariaPressed = element.toggleDragging()), {
    "aria-pressed": "false",
  });
  const tools = [
    Object.entries(views).map(([name, range]) => button(name, () => element.zoomTo(range))),
    touch.matches && drag,
    tool("+", "Zoom in", () => element.move(0.5, 0)),
    tool("−", "Zoom out", () => element.move(2, 0)),
    tool("←", "Move left", () => element.move(1, -0.4)),
    tool("→", "Move right", () => element.move(1, 0.4)),
    tool("All", "Show all", () => element.showAll()),
  ];
  element.onPick = onPick;
  if (bothAxes) element.axes.push("yaxis");
  element.area.style.height = `${height}px`;
  element.append(h("header", h("h3", title), actions(control, h("div.tools", tools))), element.area);
  return element;
}
