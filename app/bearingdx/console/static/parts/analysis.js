// A diagnosis with its plots, from the answer of POST /analyse.

import { h } from "../lib/dom.js";
import { count, hertz, number, PARTS, percent } from "../lib/format.js";
import { axis, colour, plot, seriesColour } from "../lib/plot.js";
import {
  banner,
  bars,
  card,
  columns,
  decidedBy,
  dotted,
  facts,
  largestFirst,
  link,
  reasons,
} from "../lib/widgets.js";

const CLASSES_SHOWN = 4;
const HARMONICS = [1, 2, 3, 4];

export function analysis({ diagnosis, plots }, name) {
  const unit = diagnosis.indicators.unit;
  return [
    banner({ ...diagnosis, reasons: reasonsOf(diagnosis) }, dotted(name, decidedBy(diagnosis))),
    h("div.card", envelope(diagnosis.evidence, plots)),
    columns(
      evidenceCard(diagnosis),
      diagnosis.model_applies && classifierCard(diagnosis),
      signalCard(diagnosis, plots.points),
    ),
    h("div.card", waveform(plots, unit)),
    plots.spectrum && h("div.card", spectrum(plots, unit)),
  ];
}

/** For a file with no asset, the service does not spell out a status that is simply the classifier's. */
function reasonsOf({ asset, basis, status, reasons, label, confidence, windows, evidence }) {
  if (asset || basis !== "classifier" || status === "uncertain") return reasons;
  const found = `The classifier finds ${label}, at ${percent(confidence)} over ${count(windows, "window")}.`;
  const agrees = evidence?.impacts
    ? [`The envelope spectrum shows impacts at ${hertz(evidence.fault_hz)}.`]
    : [];
  return [found, ...agrees, ...reasons];
}

const partColour = (part) => (part ? seriesColour(Object.keys(PARTS).indexOf(part) + 1) : colour("bad"));
const titled = (quantity, unit) => (unit ? `${quantity} (${unit})` : quantity);

const curve = ({ step, positions, values }, along) => ({
  x: positions.map((position) => position * step),
  y: values,
  mode: "lines",
  line: { width: 1, color: colour("trace") },
  hovertemplate: `%{x:.6~r} ${along}, %{y:.3~g}<extra></extra>`,
  showlegend: false,
});

function waveform({ waveform, close_up_s, points }, unit) {
  const layout = { xaxis: axis("Time (s)"), yaxis: axis(titled("Acceleration", unit)) };
  const [from, to] = close_up_s.map((seconds) => seconds.toFixed(2));
  return [
    plot("Waveform", { views: { "Largest impact": close_up_s } }).show([curve(waveform, "s")], layout),
    waveform.values.length < points &&
      h(
        "small",
        `Thinned from ${number(points)} points, keeping the peaks. Every sample is drawn from ${from} to ${to} s, around the largest impact.`,
      ),
  ];
}

function spectrum({ spectrum, spectrum_s, waveform, points }, unit) {
  const layout = {
    xaxis: axis("Frequency (Hz)"),
    yaxis: axis(titled("Amplitude", unit), { rangemode: "nonnegative" }),
  };
  const views = spectrum.step * spectrum.positions.at(-1) > 1000 ? { "To 500 Hz": [0, 500] } : {};
  return [
    plot("Spectrum", { views }).show([curve(spectrum, "Hz")], layout),
    spectrum_s < 0.9 * points * waveform.step &&
      h("small", `The mean over the middle ${number(spectrum_s, "s")}.`),
  ];
}

/** The lines found. Where a machine's usual lines were the strongest, only the fault's frequency is given. */
function linesOf(evidence) {
  if (!evidence?.fault_hz) return [];
  return evidence.lines.length ? evidence.lines : [{ harmonic: 1, frequency_hz: evidence.fault_hz }];
}

/** The lines that were found, where they were found; and where each other part's would lie. */
function marksOf(evidence) {
  if (!evidence) return [];
  const { part, fault_hz, orders, rpm, approximate } = evidence;
  const lines = linesOf(evidence);
  const at = (wanted) =>
    lines.filter(({ sideband }) => Boolean(sideband) === wanted).map(({ frequency_hz }) => frequency_hz);
  const color = partColour(part);
  const found = lines.length
    ? [
        // A pale band, so that the peak shows through it.
        {
          name: `${PARTS[part] ?? "Impacts"} ${hertz(fault_hz)}`,
          at: at(false),
          line: { color, width: 8 },
          opacity: 0.35,
        },
        { name: "Sidebands", at: at(true), line: { color, width: 4 }, opacity: 0.2 },
      ]
    : [];
  const others = Object.entries(orders ?? {})
    .filter(([each, order]) => order && each !== part)
    .map(([each, order]) => ({
      name: `${PARTS[each]} ${approximate ? "about " : ""}${hertz((order * rpm) / 60)}`,
      at: HARMONICS.map((harmonic) => (harmonic * order * rpm) / 60),
      line: { color: partColour(each), width: 1, dash: "dot" },
    }));
  return [...found, ...others].filter((mark) => mark.at.length);
}

function envelope(evidence, { envelope }) {
  if (!envelope) {
    return [
      h("h3", "Envelope spectrum"),
      h("p.muted", "It needs a running machine, a sound sensor and at least one turn of the shaft."),
    ];
  }
  const top = 1.1 * envelope.values.reduce((most, value) => Math.max(most, value), 0);
  const shown = (hz) => hz <= envelope.step * envelope.positions.at(-1);
  const marks = marksOf(evidence).map(({ at, ...look }) => ({
    x: at.filter(shown).flatMap((hz) => [hz, hz, null]),
    y: at.filter(shown).flatMap(() => [0, top, null]),
    mode: "lines",
    hoverinfo: "x+name",
    ...look,
  }));
  const harmonics = linesOf(evidence).filter(
    ({ sideband, frequency_hz }) => !sideband && shown(frequency_hz),
  );
  const layout = {
    xaxis: axis("Frequency (Hz)"),
    yaxis: axis("Depth of modulation", { rangemode: "nonnegative" }),
    showlegend: true,
    annotations: harmonics.map(({ frequency_hz, harmonic }) => ({
      x: frequency_hz,
      y: top,
      text: `${harmonic}×`,
      xanchor: "left",
      yanchor: "top",
      xshift: 5,
      showarrow: false,
      font: { color: partColour(evidence.part) },
    })),
  };
  const band = evidence?.band_hz
    ? `${number(evidence.band_hz[0])} to ${number(evidence.band_hz[1], "Hz")}`
    : "the whole signal";
  const marked = [
    harmonics.length > 0 && "Shaded: the lines found.",
    evidence?.orders && `Dotted: each part's nominal frequencies at ${number(evidence.rpm, "rpm")}.`,
    !evidence?.orders &&
      `Give the ${evidence ? "" : "speed and the "}bearing to have each part's frequencies marked.`,
  ];
  return [
    plot("Envelope spectrum", { height: 320 }).show([...marks, curve(envelope, "Hz")], layout),
    h(
      "small",
      `Band: ${band}${evidence?.whitened === false ? "" : ", pre-whitened"}. ${marked.filter(Boolean).join(" ")}`,
    ),
  ];
}

function classifierCard({ probabilities, model, windows, novelty, basis, status }) {
  const decided = basis === "classifier" && status !== "uncertain";
  const rows = largestFirst(probabilities).slice(0, CLASSES_SHOWN);
  return card(
    "Classifier",
    rows.length
      ? bars(rows.map((row) => ({ ...row, tone: decided ? "info" : "idle" })))
      : h("p.muted", "It was not run."),
    rows.length > 0 && !decided && h("small", "The verdict does not rest on these shares."),
    facts({
      // A version that was trained on simulated faults has its condition's name, and no page among the models.
      Model: model.version === null ? link("models", model.name) : `${model.name}, version ${model.version}`,
      Windows: windows > 0 && number(windows),
      Novelty: novelty !== null && `${percent(novelty)} of limit`,
    }),
  );
}

function evidenceCard({ evidence, reasons: given }) {
  if (!evidence)
    return card("Evidence", h("p.muted", "It needs the speed, or its range, of a running machine."));
  const { scores, threshold, impacts, order, rpm, rpm_confirmed, drift } = evidence;
  const full = Math.max(threshold, ...Object.values(scores));
  const rows = largestFirst(scores).map(({ name, share: score }) => ({
    name: PARTS[name],
    share: score / full,
    text: number(score),
    tone: name === evidence.part ? "bad" : "idle",
  }));
  return card(
    "Evidence",
    facts({
      Impacts: impacts
        ? `${hertz(evidence.fault_hz)}, ${number(order)} × speed`
        : evidence.searched
          ? "None found"
          : "Not looked for",
      Speed: `${number(rpm, "rpm")}, ${rpm_confirmed ? "confirmed" : "not confirmed"}`,
      Drift: Math.abs(drift) >= 0.005 && percent(drift),
      Bearing: evidence.bearing && `${evidence.bearing}${evidence.approximate ? ", approximate" : ""}`,
    }),
    rows.length > 0 && [
      bars(rows),
      h("small", `Each part's score. Lines count as clear from a score of ${number(threshold)}.`),
    ],
    reasons(evidence.notes.filter((note) => !given.includes(note))),
  );
}

function signalCard({ zone, indicators, sample_rate_hz, sample_rate_assumed, rpm, channel }, points) {
  return card(
    "Signal",
    facts({
      Length: number(points / sample_rate_hz, "s"),
      "Sample rate": number(sample_rate_hz, sample_rate_assumed ? "Hz, assumed" : "Hz"),
      Speed: rpm !== null && number(rpm, "rpm"),
      Channel: channel,
      RMS: number(indicators.rms, indicators.unit),
      Peak: number(indicators.peak, indicators.unit),
      "Crest factor": number(indicators.crest_factor),
      Kurtosis: number(indicators.kurtosis),
      "Velocity RMS": indicators.velocity_rms_mm_s !== null && [
        number(indicators.velocity_rms_mm_s, "mm/s"),
        zone && `, zone ${zone}`,
      ],
    }),
  );
}
