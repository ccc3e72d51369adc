// The envelope spectra of an asset's kept recordings, one above the other.

import { get } from "../lib/api.js";
import { fill, h, path } from "../lib/dom.js";
import { number, time } from "../lib/format.js";
import { select } from "../lib/forms.js";
import { axis, colour, plot } from "../lib/plot.js";
import { goTo } from "../lib/visit.js";
import { refusal } from "../lib/widgets.js";

const ROWS = 30;
const TIMES_NAMED = 6;
/** The highest peak's height, as a share of the height of all the rows. */
const PEAK = 0.25;
/** The most that the mean depth may rise, in rows. Without it, a sound machine's noise would fill the plot. */
const NOISE = 0.25;

/** `card.show(asset, since)` fetches it only once that has changed, and the page does not wait for it. */
export function waterfallCard(id) {
  const along = select(
    "Along",
    "along",
    [
      ["hz", "Frequency"],
      ["order", "Order"],
    ],
    { onchange: () => draw() },
  );
  const onPick = ({ curveNumber }) => goTo(path`#/assets/${id}/${spectra.measured_at[curveNumber]}`);
  const chart = plot("Waterfall", { height: 420, control: along, onPick });
  const about = h(
    "small",
    "Envelope spectra of the kept recordings, oldest at the foot, all at one scale. Click one to open it.",
  );
  const failure = h("div.region");
  const card = h("div.card", { hidden: true }, chart, about, failure);
  let spectra, wanted;

  function draw() {
    along.hidden = !spectra.rpm.every(Boolean);
    const { traces, layout } = figure(
      spectra,
      !along.hidden && along.querySelector("select").value === "order",
    );
    chart.show(traces, layout);
  }

  async function show(asset, since) {
    const mine = JSON.stringify([asset.measurements, asset.latest, asset.bearing, asset.rescoring, since]);
    if (mine === wanted) return;
    wanted = mine;
    const answer = await get(path`assets/${id}/waterfall`, { since, rows: ROWS }).catch((error) => error);
    if (mine !== wanted) return;
    const failed = answer instanceof Error;
    fill(failure, failed && refusal({ message: `The waterfall could not be fetched. ${answer.message}` }));
    card.hidden = !failed && !answer.measured_at.length;
    chart.hidden = about.hidden = failed;
    if (failed) wanted = null;
    else if (!card.hidden) draw((spectra = answer));
  }

  return Object.assign(card, { show });
}

function figure({ frequency_hz, measured_at, rpm, depth }, inOrders) {
  const depths = depth.flat();
  const highest = depths.reduce((most, value) => Math.max(most, value), 0) || 1;
  const mean = depths.reduce((sum, value) => sum + value, 0) / depths.length;
  const scale = Math.min(Math.max(1, PEAK * depth.length) / highest, NOISE / mean);
  const traces = depth.map((row, index) => ({
    x: inOrders ? frequency_hz.map((hz) => (60 * hz) / rpm[index]) : frequency_hz,
    y: row.map((value) => index + scale * value),
    customdata: row,
    mode: "lines",
    line: { width: 1, color: colour(index === depth.length - 1 ? "accent" : "trace") },
    hovertemplate:
      `%{x:.4~r}${inOrders ? "×" : " Hz"}, depth %{customdata:.2~g}` +
      `<extra>${time(measured_at[index])}${rpm[index] ? `, ${number(rpm[index], "rpm")}` : ""}</extra>`,
  }));
  const step = Math.ceil(depth.length / TIMES_NAMED);
  const named = [...measured_at.keys()].filter((index) => (depth.length - 1 - index) % step === 0);
  const layout = {
    xaxis: axis(inOrders ? "Order (× shaft speed)" : "Frequency (Hz)"),
    yaxis: axis("", {
      title: undefined,
      tickvals: named,
      ticktext: named.map((index) => time(measured_at[index]).replace(" ", "<br>")),
      showgrid: false,
      fixedrange: true,
    }),
    showlegend: false,
    hovermode: "closest",
    uirevision: String(inOrders),
  };
  return { traces, layout };
}
