// An asset's levels over time.

import { capital, localTime, verdict } from "../lib/format.js";
import { axis, colour } from "../lib/plot.js";
import { toneOf } from "../lib/widgets.js";

// Colour alone would not do for everyone.
const SYMBOLS = {
  fault: "diamond",
  sensor_fault: "x",
  uncertain: "triangle-up",
  healthy: "circle",
  stopped: "square",
};
const SEVERITIES = ["watch", "warning", "danger"];
const GAP = 0.05;
const LOWEST_SIGN = 0.1;

/** The traces and the layout of panels that share the time axis. A level that was never measured has none. */
export function trendFigure(trend, alerts, zoneLimits) {
  const x = trend.measured_at.map(localTime);
  const measured = (name) => trend[name].some((value) => value !== null);
  const line = (key, name, color, more) => ({
    x,
    y: trend[key],
    name,
    mode: x.length > 1 ? "lines" : "markers",
    line: { width: 1.5, color },
    yhoverformat: ".3~g",
    showlegend: false,
    ...more,
  });
  const statuses = Object.entries(SYMBOLS).filter(([status]) => trend.status.includes(status));
  const points = statuses.map(([status, symbol]) => ({
    x,
    y: trend.rms.map((level, index) => (trend.status[index] === status ? level : null)),
    name: verdict({ status }),
    mode: "markers",
    hoverinfo: "skip",
    marker: { symbol, size: x.length > 200 ? 5 : 7, color: colour(toneOf(status)) },
  }));
  // These reach thousands of times their limit, so their axis is logarithmic, and 0 is drawn at its foot.
  const sign = (key, name, color) =>
    line(key, name, color, {
      y: trend[key].map((share) => (share === null ? null : Math.max(share, LOWEST_SIGN))),
      customdata: trend[key],
      hovertemplate: "%{customdata:.3~r}",
      showlegend: true,
    });
  const signs = [
    measured("departure") && sign("departure", "Departure from the baseline", colour("series-1")),
    measured("evidence") && sign("evidence", "Evidence of a fault", colour("series-2")),
  ].filter(Boolean);
  const rms = line("rms", "RMS", colour("line"), {
    text: trend.status.map((status, index) =>
      [verdict({ status }), trend.severity[index]].filter(Boolean).join(", "),
    ),
    hovertemplate: "%{y:.3~g} · %{text}",
  });
  // A limit far above the levels would flatten them, so only those up to the next are drawn.
  const fastest = Math.max(...trend.velocity_rms_mm_s);
  const zones = (zoneLimits ?? [])
    .map((at, index) => ({ at, name: `Zone ${"BCD"[index]} from here` }))
    .filter((_, index) => !index || zoneLimits[index - 1] < fastest);
  const severity = {
    ...line("severity", "Severity", colour("bad"), { hoverinfo: "skip" }),
    y: trend.severity.map((each) => SEVERITIES.indexOf(each) + 1),
    line: { width: 1.5, color: colour("bad"), shape: "hv" },
  };
  const panels = [
    { title: trend.unit ? `RMS (${trend.unit})` : "RMS", traces: [rms, ...points] },
    trend.severity.some(Boolean) && {
      title: "",
      traces: [severity],
      scale: { tickvals: [1, 2, 3], ticktext: SEVERITIES.map(capital), range: [-0.1, 3.3] },
    },
    signs.length > 0 && {
      title: "× the limit",
      traces: signs,
      limits: [{ at: 1 }],
      scale: { type: "log", dtick: 1 },
    },
    measured("kurtosis") && { title: "Kurtosis", traces: [line("kurtosis", "Kurtosis", colour("trace"))] },
    measured("velocity_rms_mm_s") && {
      title: "mm/s RMS",
      traces: [line("velocity_rms_mm_s", "Velocity", colour("trace"))],
      limits: zones,
    },
    varies(trend.rpm) && {
      title: "rpm",
      traces: [line("rpm", "Speed", colour("trace"), { yhoverformat: ".0f" })],
    },
  ].filter(Boolean);

  const layout = {
    xaxis: axis("", {
      title: undefined,
      automargin: false,
      type: "date",
      anchor: "free",
      position: 0,
      showspikes: true,
      spikemode: "across",
      spikethickness: 1,
    }),
    hovermode: "x unified",
    hoverlabel: { bgcolor: colour("surface"), bordercolor: colour("line"), namelength: -1 },
    hoversubplots: "axis",
    margin: { l: 60, r: 12, t: 12, b: 40 },
    showlegend: true,
    shapes: [],
    annotations: [],
  };
  const traces = panels.flatMap(({ title, traces, limits = [], scale = { rangemode: "tozero" } }, index) => {
    const suffix = index ? index + 1 : "";
    const edge = (panel) => ((1 + GAP) * (panels.length - panel)) / panels.length;
    const domain = [edge(index + 1), Math.min(1, edge(index) - GAP)];
    layout[`yaxis${suffix}`] = axis(title, { domain, fixedrange: true, ...scale });
    for (const { at, name } of limits) {
      const along = { xref: "paper", yref: `y${suffix}` };
      layout.shapes.push(dashed({ ...along, x0: 0, x1: 1, y0: at, y1: at }, "muted"));
      if (name) layout.annotations.push(caption(name, { ...along, x: 1, y: at, yanchor: "bottom" }, "muted"));
    }
    return traces.map((trace) => ({ ...trace, yaxis: `y${suffix}` }));
  });
  const openings = alerts
    .filter(({ kind }) => kind !== "silence")
    .map(({ opened_at }) => localTime(opened_at));
  for (const at of openings.filter((each) => each >= x[0])) {
    layout.shapes.push(dashed({ xref: "x", x0: at, x1: at, yref: "paper", y0: 0, y1: 1 }, "bad"));
    layout.annotations.push(caption("Alert", { x: at, yref: "paper", y: 1, yanchor: "top" }, "bad"));
  }
  return { traces, layout };
}

const dashed = (place, tone) => ({
  type: "line",
  line: { width: 1, dash: "dash", color: colour(tone) },
  ...place,
});

const caption = (text, place, tone) => ({
  text,
  xanchor: "right",
  showarrow: false,
  font: { color: colour(tone) },
  ...place,
});

function varies(speeds) {
  const running = speeds.filter(Boolean);
  return Math.max(...running) > 1.05 * Math.min(...running);
}
