// Assets as rows, and the words for an asset's state.

import { age, verdict } from "../lib/format.js";
import { h } from "../lib/dom.js";
import { table } from "../lib/table.js";
import { badge, link, moment, severityBadge, stateBadge, toneOf, why, withNote } from "../lib/widgets.js";
import { echoNote } from "./alert.js";

const lasting = (since) => moment(since, `for ${age(since)}`);

/** Health that is long overdue is not shown green. */
export const toneOfAsset = ({ status, overdue }) =>
  overdue && status === "healthy" ? "idle" : toneOf(status);
export const overdueBadge = ({ overdue }) => overdue > 0 && badge("warn", "Overdue");

const CELLS = {
  Asset: ({ id, description }) => withNote(link("assets", id), description),
  Status: (asset) =>
    withNote(
      badge(toneOfAsset(asset), verdict({ ...asset.latest, status: asset.status })),
      asset.latest && (asset.overdue ? "when last measured" : lasting(asset.latest.since)),
    ),
  Severity: severityBadge,
  Alert: ({ alert }) =>
    alert && withNote(stateBadge(alert.state), echoNote(alert) ?? lasting(alert.opened_at)),
  Why: ({ alert, latest }) => [
    why((alert ?? latest)?.reasons[0]),
    latest?.status === "healthy" && latest.unchecked.includes("impacts") && badge("warn", "Impacts not checked"),
  ],
  Measured: (asset) =>
    asset.latest
      ? [
          h("div", moment(asset.latest.measured_at, `${age(asset.latest.measured_at)} ago`)),
          overdueBadge(asset),
        ]
      : "Never",
};

export const assetTable = (assets) => table(assets, CELLS);

/** Pass this to `region.show` too, since ages move on even where the assets do not. */
export const thisMinute = () => Math.floor(Date.now() / 60_000);
