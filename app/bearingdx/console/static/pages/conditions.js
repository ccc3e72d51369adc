// The list of conditions.

import { forManagers } from "../lib/api.js";
import { h, region } from "../lib/dom.js";
import { bearing, count, number } from "../lib/format.js";
import { addCondition } from "../parts/condition-form.js";
import { answering } from "../parts/versions.js";
import { pager, table } from "../lib/table.js";
import { button, empty, heading, link, withNote } from "../lib/widgets.js";

const PAGE = 50;

const CELLS = {
  Condition: ({ id, assets }) =>
    withNote(link("conditions", id), assets.length > 0 && `Used by ${count(assets.length, "asset")}`),
  Source: ({ model }) => model ?? "Simulated faults",
  Bearing: (condition) => bearing(condition.bearing),
  Speed: ({ rpm }) => h("span.whole", number(rpm, "rpm")),
  "Sample rate": ({ sample_rate_hz }) => h("span.whole", number(sample_rate_hz, "Hz")),
  Uploads: ({ uploads }) => number(uploads),
  Answering: answering,
};
const ADVICE =
  "To get a classifier for your own machine, add a condition with its speed and bearing, upload recordings " +
  "of it, and adapt. They need no labels, and need not include a fault.";

export async function conditionsPage(visit) {
  const rows = region((page) =>
    page.total
      ? h("div.card", table(page.items, CELLS), pager(visit, page))
      : empty("No conditions yet", h("p", ADVICE)),
  );
  await visit.keepShowing(() => visit.page("conditions", PAGE), rows.show);
  return [
    heading(
      "Conditions",
      "Speeds, loads and mountings that have a classifier of their own.",
      forManagers(button("Add a condition", () => addCondition(), { class: "primary" })),
    ),
    rows,
  ];
}
