// The machines, worst first, and one machine with its measuring points.

import { all, forManagers, get } from "../lib/api.js";
import { h, path, region } from "../lib/dom.js";
import { count, localTime, PARTS, verdict } from "../lib/format.js";
import { viewSearch } from "../lib/forms.js";
import { addAsset } from "../parts/asset-form.js";
import { assetTable, overdueBadge, thisMinute, toneOfAsset } from "../parts/asset-table.js";
import { measureMachine } from "../parts/measure.js";
import { axis, plain, plot, seriesColour } from "../lib/plot.js";
import { pager, table } from "../lib/table.js";
import {
  actions,
  badge,
  button,
  card,
  empty,
  heading,
  link,
  severityBadge,
  toneOf,
  withNote,
} from "../lib/widgets.js";

const PAGE = 50;
const MOST_LINES = 10;
const ADVICE = "Give the assets that share a frame the same machine, in their settings or in the register.";

const CELLS = {
  Machine: ({ id, assets }) => withNote(link("machines", id), count(assets.length, "asset")),
  Status: (machine) => badge(toneOfAsset(machine), verdict({ status: machine.status })),
  Severity: severityBadge,
  "Likeliest source": ({ source, part }) => source && withNote(link("assets", source), PARTS[part]),
  "With an alert": ({ alerts }) => alerts > 0 && count(alerts, "asset"),
  Overdue: ({ overdue }) => overdue > 0 && count(overdue, "asset"),
};

export async function machinesPage(visit) {
  const rows = region((page, search) => {
    if (page.total) return h("div.card", table(page.items, CELLS), pager(visit, page));
    return search ? empty("No machine matches that") : empty("No machines yet", h("p", ADVICE));
  });
  await visit.keepShowing(
    () => visit.page("machines", PAGE, { search: visit.view.search }),
    (page) => rows.show(page, visit.view.search),
  );
  return [heading("Machines", "Worst first.", viewSearch(visit, "Find a machine")), rows];
}

export async function machinePage(visit, id) {
  const summary = region(banner);
  const points = region((assets) => card("Measuring points", assetTable(assets)));
  const chart = plot("Levels", { height: 300 });
  const levels = h("div.card", chart);
  let first;

  async function load() {
    const [machine, assets] = await Promise.all([get(path`machines/${id}`), all("assets", { machine: id })]);
    const measured = assets.filter(({ latest }) => latest).slice(0, MOST_LINES);
    const trends = measured.map(async ({ id }) => [id, await get(path`assets/${id}/trend`, { points: 300 })]);
    return { machine, assets, trends: await Promise.all(trends) };
  }

  function show({ machine, assets, trends }) {
    [first] = assets;
    summary.show(
      machine,
      assets.find((asset) => asset.id === machine.source),
    );
    points.show(assets, thisMinute());
    levels.hidden = !trends.length;
    if (trends.length)
      chart.show(trends.sort().map(line), {
        xaxis: axis("", { type: "date" }),
        yaxis: axis("RMS", { rangemode: "tozero" }),
        showlegend: true,
      });
  }

  await visit.keepShowing(load, show);
  const alike = () => addAsset({ machine: id, machine_class: first?.machine_class });
  return [
    heading(
      id,
      "One file can measure all its points: each takes its own channel.",
      forManagers(button("Add an asset", alike)),
      button("Add a measurement", () => measureMachine(id), { class: "primary" }),
    ),
    summary,
    points,
    levels,
  ];
}

function banner(machine, source) {
  const title = source ? `Likeliest source: ${source.id}` : verdict({ status: machine.status });
  return h(
    `section.banner.${source ? toneOf(machine.severity) : toneOfAsset(machine)}`,
    { "aria-label": "Verdict" },
    actions(h("h2", title), severityBadge(machine), overdueBadge(machine)),
    h(
      "p",
      source
        ? [
            machine.part && `${PARTS[machine.part]} damage. `,
            "Inspect ",
            link("assets", source.id),
            machine.assets.length > 1 ? " first: faults at the other points may be its echoes." : ".",
          ]
        : "This is the worst status among its measuring points.",
    ),
  );
}

const line = ([id, trend], index) => ({
  x: trend.measured_at.map(localTime),
  y: trend.rms,
  name: plain(trend.unit ? `${id} (${trend.unit})` : id),
  mode: trend.rms.length > 1 ? "lines" : "markers",
  line: { width: 1.5, color: seriesColour(index) },
  yhoverformat: ".3~g",
});
