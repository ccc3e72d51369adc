// The assets, worst first.

import { download, forManagers, get } from "../lib/api.js";
import { h, region } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { viewSearch } from "../lib/forms.js";
import { addAsset } from "../parts/asset-form.js";
import { assetTable, thisMinute } from "../parts/asset-table.js";
import { importRegister } from "../parts/register.js";
import { pager } from "../lib/table.js";
import { button, empty, heading, named } from "../lib/widgets.js";

const PAGE = 50;

/** By the key of its count. An asset with an alert is counted only there, and an overdue one twice. */
const TILES = {
  alert: ["bad", "With an alert"],
  fault: ["bad", "Fault, no alert"],
  sensor_fault: ["odd", "Sensor fault"],
  uncertain: ["warn", "Uncertain"],
  overdue: ["warn", "Overdue"],
  healthy: ["good", "Healthy"],
  stopped: ["idle", "Stopped"],
  new: ["idle", "Not yet measured"],
};

export async function assetsPage(visit) {
  const search = viewSearch(visit, "Find an asset");
  const tiles = region((counts, chosen) => {
    const shown = Object.entries(TILES).filter(
      ([key]) => counts[key] || ["alert", "healthy", chosen].includes(key),
    );
    const tile = ([key, [tone, name]]) =>
      button(
        [h("strong", number(counts[key])), name],
        () => visit.change({ show: key !== chosen && key, offset: 0 }),
        {
          class: counts[key] ? tone : "idle",
          "aria-pressed": String(key === chosen),
        },
      );
    return h("div.tiles", { role: "group", "aria-label": "Show only" }, shown.map(tile));
  });
  const rows = region((page, any) => {
    if (!any) return nothingYet();
    return page.total
      ? h("div.card", assetTable(page.items), pager(visit, page))
      : empty("No asset matches that");
  });

  const load = () =>
    Promise.all([
      visit.page("assets", PAGE, { search: visit.view.search, show: visit.view.show }),
      get("assets", { show: "overdue", limit: 1 }),
    ]);

  function show([page, overdue]) {
    const any = Object.values(page.counts).some(Boolean);
    search.hidden = tiles.hidden = !any;
    tiles.show({ ...page.counts, overdue: overdue.total }, visit.view.show);
    rows.show(page, any, thisMinute());
  }

  await visit.keepShowing(load, show);
  return [
    heading(
      "Assets",
      "Worst first.",
      search,
      button("Export", () => download("register.csv", "register.csv"), named("Export the register")),
      forManagers(
        button("Import", importRegister, named("Import a register")),
        button("Add an asset", () => addAsset(), { class: "primary" }),
      ),
    ),
    tiles,
    rows,
  ];
}

const nothingYet = () =>
  empty(
    "No assets yet",
    h(
      "p",
      "An asset is one measuring point on one machine. Add one, or import them all from a spreadsheet. Then " +
        "send it recordings: it learns what is normal there, and opens an alert when a fault persists.",
    ),
    h("p", "To judge a single file, go to ", h("a", { href: "#/diagnose" }, "Diagnose"), "."),
  );
