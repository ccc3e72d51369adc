// What a job tried, what it picked, and why.

import { h } from "../lib/dom.js";
import { capital, number, percent } from "../lib/format.js";
import { axis, plain, plot, seriesColour } from "../lib/plot.js";
import { table } from "../lib/table.js";
import {
  badge,
  bars,
  card,
  columns,
  facts,
  largestFirst,
  list,
  notice,
  reasons,
  withNote,
} from "../lib/widgets.js";

/** Each check's heading, and what it is the share of. */
const CHECKS = {
  source_recall: ["Source recall", "source windows that get their class"],
  weakest_class: ["Worst class", "source windows of the worst class that get their class"],
  faults_heard: ["Overlaid faults", "source faults, laid over the healthy uploads, that get their class"],
  agreement: ["Agreement", "the uploads' windows that get their recording's pseudo-label"],
  labels_matched: ["Labels matched", "labelled uploads' windows that get that label"],
};

export function reportCard({ report, version }) {
  const { gate, speed, discrepancy } = report;
  const verdict = gate.passed
    ? "This version passed its checks."
    : "This version failed its checks: it looks worse than the one in use.";
  return card(
    `Report of version ${version}`,
    notice(
      gate.passed ? "good" : "warn",
      h("p", h("strong", `${verdict} `), report.reason),
      reasons(gate.reasons),
    ),
    facts({
      Picked: report.picked,
      Network: report.network,
      Source: capital(report.source.replace("-", " ")),
      Speed: speed.ratio
        ? `${number(speed.ratio)} × the source's (${speed.origin})`
        : speed.rpm && number(speed.rpm, "rpm"),
      Uploads: `${number(report.uploads)}, of which ${number(report.labelled_uploads)} labelled`,
      "Added noise": report.noise_level ? `${number(report.noise_level)} × the signal` : null,
      "Discrepancy (JMMD)":
        discrepancy && `${number(discrepancy.before)} before, ${number(discrepancy.after)} after`,
    }),
    reasons(report.notes),
    report.features_after.length > 0 && features(report),
    report.candidates.length > 0 && candidates(report),
    columns(
      classMix(report),
      report.candidates.filter((each) => Object.keys(each.losses).length).map(losses),
    ),
  );
}

function features({ features_before, features_after }) {
  const labels = [...new Set([...features_before, ...features_after].map(({ label }) => label))].sort();
  const scatter = (title, points) => {
    const traces = labels.flatMap((label, index) =>
      ["source", "target"].map((domain) => {
        const own = points.filter((point) => point.label === label && point.domain === domain);
        const look =
          domain === "source"
            ? { symbol: "circle-open", size: 9, opacity: 0.6 }
            : { symbol: "diamond", size: 7 };
        return {
          x: own.map(({ x }) => x),
          y: own.map(({ y }) => y),
          name: plain(`${label}, ${domain}`),
          mode: "markers",
          hoverinfo: "name",
          marker: { color: seriesColour(index), ...look },
        };
      }),
    );
    const bare = (name) => axis(name, { showticklabels: false });
    const layout = {
      xaxis: bare("First principal axis"),
      yaxis: bare("Second principal axis"),
      showlegend: false,
      margin: { l: 30, r: 8, t: 8, b: 30 },
    };
    return plot(title, { height: 300, bothAxes: true }).show(traces, layout);
  };
  const keys = labels.map((label, index) => {
    const key = h("span", label);
    key.style.setProperty("--tone", `var(${seriesColour(index)})`);
    return key;
  });
  return [
    columns(scatter("Features before", features_before), scatter("Features after", features_after)),
    h("div.legend", keys),
    h(
      "small",
      "○ is a source window, and ◆ a target window from the uploads, in the colour of its predicted class. " +
        "Where adapting has worked, each colour's diamonds lie on its rings.",
    ),
  ];
}

function candidates(report) {
  const checks = [...new Set(report.candidates.flatMap((each) => Object.keys(each.checks)))];
  const cells = {
    Candidate: ({ name, summary, objections }) => [
      withNote([h("strong", name), " ", name === report.picked && badge("info", "Picked")], summary),
      objections.map((each) => h("small.objection", each)),
    ],
    ...Object.fromEntries(
      checks.map((name) => [
        CHECKS[name]?.[0] ?? capital(name),
        (candidate) => percent(candidate.checks[name]),
      ]),
    ),
  };
  const meanings = checks
    .filter((name) => CHECKS[name])
    .map((name) => [h("strong", CHECKS[name][0]), `: the share of ${CHECKS[name][1]}.`]);
  const caution = "Higher is better. None is the accuracy on your machine: that would need labelled faults.";
  return [
    h("h3", "Candidates"),
    table(report.candidates, cells),
    h("details", h("summary", "What the checks mean"), h("p", caution), list(meanings)),
  ];
}

function classMix({ class_mix, unrecognised_share, unseen_classes }) {
  const rows = largestFirst(class_mix);
  if (unrecognised_share) rows.push({ name: "Unlike any class", share: unrecognised_share, tone: "warn" });
  return h(
    "div.region",
    h("h3", "Estimated class mix of the uploads"),
    rows.length ? bars(rows) : h("p.muted", "This job made no estimate."),
    rows.length > 0 &&
      unseen_classes.length > 0 &&
      h("small", `Not seen in the uploads: ${unseen_classes.join(", ")}.`),
  );
}

function losses(candidate) {
  const traces = Object.entries(candidate.losses).map(([term, values], index) => ({
    x: values.map((_, step) => (100 * (step + 1)) / values.length),
    y: values,
    name: plain(term),
    mode: "lines",
    line: { width: 2, color: seriesColour(index) },
  }));
  const xaxis = axis("Share of the training", { ticksuffix: "%" });
  const yaxis = axis("Loss", { rangemode: "tozero" });
  return plot(`Losses: ${candidate.name}`, { height: 220 }).show(traces, { xaxis, yaxis, showlegend: true });
}
