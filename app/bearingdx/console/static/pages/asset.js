// One asset: how it is now, its trend, its alerts and its history.

import { download, forManagers, get, remove } from "../lib/api.js";
import { h, path, region } from "../lib/dom.js";
import { count, growth, number, time, verdict } from "../lib/format.js";
import { confirmButton, viewChoice } from "../lib/forms.js";
import { alertPanel, alertsTable } from "../parts/alert.js";
import { setupCards } from "../parts/asset-setup.js";
import { overdueBadge, toneOfAsset } from "../parts/asset-table.js";
import { deleteMeasurementButton, measureAsset } from "../parts/measure.js";
import { trendFigure } from "../parts/trend.js";
import { waterfallCard } from "../parts/waterfall.js";
import { plot } from "../lib/plot.js";
import { pager, table } from "../lib/table.js";
import { goTo } from "../lib/visit.js";
import * as ui from "../lib/widgets.js";
import { inWords } from "../lib/words.js";

const PAGE = 10;
const SPANS = {
  "": "All that is kept",
  year: "The last year",
  month: "The last 30 days",
  week: "The last 7 days",
};
const DAYS = { year: 365, month: 30, week: 7 };
const DAY_MS = 86_400_000;

export async function assetPage(visit, id) {
  const url = path`assets/${id}`;
  let rescoring;

  async function load() {
    const asset = await get(url);
    // Counted back from the newest measurement, so that a machine that has gone quiet still shows a trend.
    const days = asset.latest && DAYS[visit.view.span];
    const since = days ? new Date(new Date(asset.latest.measured_at) - days * DAY_MS).toISOString() : null;
    const echoed = asset.alert?.echo_of;
    const [trend, alerts, history, source, gone] = await Promise.all([
      get(`${url}/trend`, { points: 1000, since }),
      get("alerts", { asset: id }),
      visit.page(`${url}/history`, PAGE, { kept: visit.view.kept }),
      echoed && get(path`alerts/${echoed}`),
      deletedAmong(asset.conditions),
    ]);
    return { asset, since, trend, alerts: alerts.items, history, source, gone };
  }

  const top = region((asset, source, gone) => [header(asset), gone.map(goneNotice), now(asset, source)]);
  const chart = plot("Trend", { height: 520, control: viewChoice(visit, "Span", "span", SPANS) });
  const trendCard = h("div.card", chart);
  const waterfall = waterfallCard(id);
  const closed = region((alerts) => alerts.length > 0 && ui.card("Closed alerts", alertsTable(alerts)));
  const past = region((asset, history) => asset.latest && historyCard(visit, asset, history));
  const setup = region(setupCards);

  function show({ asset, since, trend, alerts, history, source, gone }) {
    rescoring = asset.rescoring;
    top.show(asset, source, gone);
    trendCard.hidden = !trend.measured_at.length;
    if (!trendCard.hidden) {
      const { traces, layout } = trendFigure(trend, alerts, asset.zone_limits_mm_s);
      chart.show(traces, { ...layout, uirevision: visit.view.span ?? "all" });
    }
    waterfall.show(asset, since);
    closed.show(alerts.filter(({ state }) => state === "closed"));
    past.show(asset, history);
    setup.show(asset);
  }

  await visit.keepShowing(load, show, () => (rescoring ? 2 : 15));
  return [top, trendCard, waterfall, closed, past, setup];
}

/** A program may delete a condition without taking it from its assets. */
async function deletedAmong(conditions) {
  const found = await Promise.allSettled(conditions.map((id) => get(path`conditions/${id}`)));
  return conditions.filter((_, index) => found[index].reason?.status === 404);
}

const goneNotice = (id) =>
  ui.notice("warn", `The condition ${id} has been deleted. Remove it from this asset's settings.`);

function header(asset) {
  const deleteIt = async () => {
    await remove(path`assets/${asset.id}`);
    goTo("#/assets", `${asset.id} is deleted.`);
  };
  const machine = asset.machine && ["On the machine ", ui.link("machines", asset.machine)];
  return ui.heading(
    asset.id,
    (asset.description || machine) && ui.dotted(asset.description, machine),
    ui.button("Add a measurement", () => measureAsset(asset), { class: "primary" }),
    forManagers(
      confirmButton(
        "Delete",
        `Delete ${asset.id}?`,
        "Its history, its recordings and its alerts go with it.",
        deleteIt,
      ),
    ),
  );
}

function now(asset, source) {
  const { alerts, latest, rescoring } = asset;
  if (!latest) {
    const load = h("code", "bearingdx remote load");
    return ui.empty(
      "No measurements yet",
      h("p", "Add one here, load a folder of them with ", load, ", or have a gateway send them."),
    );
  }
  const reasons = latest.reasons.filter((reason) => !alerts.some((alert) => alert.reasons.includes(reason)));
  const answer = { ...latest, status: asset.status, reasons };
  const about = ui.dotted(
    `Since ${time(latest.since)}`,
    `Last measured ${time(latest.measured_at)}`,
    ui.decidedBy(answer),
  );
  const levels = ui.facts({
    RMS: number(latest.rms, latest.unit),
    Growth: latest.growth_db_per_day !== null && growth(latest.growth_db_per_day),
    Velocity: latest.velocity_rms_mm_s !== null && [
      number(latest.velocity_rms_mm_s, "mm/s"),
      latest.zone && `, zone ${latest.zone}`,
    ],
    Speed: latest.rpm !== null && number(latest.rpm, "rpm"),
    "Not checked": latest.unchecked.join(", "),
  });
  const state = [ui.badge(toneOfAsset(asset), verdict(answer)), overdueBadge(asset), h("span.why", about)];
  return [
    rescoring && ui.notice("info", "The history is being judged again. This page updates by itself."),
    alerts.map((alert) => alertPanel(alert, alert.echo_of && source)),
    alerts.length || asset.overdue
      ? h("section.card", { "aria-label": "Verdict" }, ui.actions(state), ui.reasons(reasons), levels)
      : ui.banner(answer, about, levels),
  ];
}

function historyCard(visit, asset, page) {
  const cells = {
    Measured: ({ measured_at, kept }) =>
      kept
        ? h("a", { href: path`#/assets/${asset.id}/${measured_at}` }, ui.moment(measured_at))
        : ui.moment(measured_at),
    Status: ui.verdictBadge,
    Severity: ui.severityBadge,
    RMS: ({ indicators }) => h("span.whole", number(indicators.rms, indicators.unit)),
    Kurtosis: ({ indicators }) => number(indicators.kurtosis),
    Speed: ({ rpm }) => rpm !== null && h("span.whole", number(rpm, "rpm")),
    Why: ({ reasons: [first, ...rest] }) =>
      rest.length ? h("details.why", h("summary", inWords(first)), ui.reasons(rest)) : ui.why(first),
    "": (measurement) => forManagers(ui.actions(deleteMeasurementButton(measurement))),
  };
  const save = () => download(path`assets/${asset.id}/history.csv`, `${asset.id}.csv`, { inOwnZone: true });
  const lifetime = `Measurements are kept for ${count(asset.history_days, "day")} after they arrive.`;
  return ui.card(
    [
      "History",
      viewChoice(visit, "Show", "kept", { "": "All", true: "With a recording" }),
      ui.button("Export as CSV", save),
    ],
    table(page.items, cells),
    h(
      "div.spread",
      h("small", `${lifetime} A linked time opens that recording's plots.`),
      pager(visit, page),
    ),
  );
}
