// The alerts of all assets.

import { h, region } from "../lib/dom.js";
import { viewChoice } from "../lib/forms.js";
import { alertsTable } from "../parts/alert.js";
import { pager } from "../lib/table.js";
import { empty, heading } from "../lib/widgets.js";

const PAGE = 25;
const STATES = { unclosed: "Not closed", open: "Open", acknowledged: "Acknowledged", closed: "Closed" };
const KINDS = { damage: "Damage", sensor: "Sensor", silence: "Silence" };
const WHEN =
  "An alert opens when a fault persists, when a sensor keeps failing its checks, or when one stops sending.";

export async function alertsPage(visit) {
  const rows = region((page, state = "") =>
    page.total
      ? h("div.card", alertsTable(page.items, true), pager(visit, page))
      : empty(`No ${[state, visit.view.kind, "alerts"].filter(Boolean).join(" ")}`, h("p", WHEN)),
  );
  await visit.keepShowing(
    () => visit.page("alerts", PAGE, { state: visit.view.state, kind: visit.view.kind }),
    (page) => rows.show(page, visit.view.state, visit.view.kind),
  );
  const filter = (label, name, options) => viewChoice(visit, label, name, { "": "All", ...options });
  return [
    heading("Alerts", "Newest first.", filter("State", "state", STATES), filter("Kind", "kind", KINDS)),
    rows,
  ];
}
