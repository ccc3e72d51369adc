// Importing the asset register. A dry run first shows what the file would change.

import { chosen, post } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { count, number } from "../lib/format.js";
import { dialog, dropZone } from "../lib/forms.js";
import { list, notice, refusal, toast } from "../lib/widgets.js";

const NAMES_SHOWN = 10;

const send = (file, url) => post(url, new Blob([chosen(file)], { type: "text/csv" }));

function some(names) {
  const more = names.length - NAMES_SHOWN;
  return names.slice(0, NAMES_SHOWN).join(", ") + (more > 0 ? ` and ${number(more)} more` : "");
}

function plan({ created, updated, unchanged, ignored_columns }) {
  const lines = [
    created.length > 0 && `Add ${count(created.length, "asset")}: ${some(created)}.`,
    updated.length > 0 && `Change ${count(updated.length, "asset")}: ${some(updated)}.`,
    unchanged > 0 && `Leave ${count(unchanged, "asset")} unchanged.`,
    ignored_columns.length > 0 && `Ignore the columns ${some(ignored_columns)}.`,
  ];
  return notice(ignored_columns.length ? "warn" : "info", "Importing will:", list(lines.filter(Boolean)));
}

export function importRegister() {
  const preview = h("div.region", { "aria-live": "polite" });
  async function onFiles([file]) {
    fill(preview, h("p.muted", "Checking every row…"));
    const said = await send(file, "register?dry_run=true").then(plan, refusal);
    if (file === zone.files[0]) fill(preview, said);
  }
  const zone = dropZone("Drop the register here, or choose a file", {
    onFiles,
    hint: "CSV, as a spreadsheet saves it",
  });
  const how =
    "Each row is an asset, and the exported register shows the columns. A column that is left out keeps " +
    "its field, and an empty cell clears it. No asset is deleted.";
  return dialog({
    title: "Import a register",
    body: [h("p.muted", how), zone, preview],
    action: "Import",
    async submit() {
      fill(preview);
      const { created, updated } = await send(zone.files[0], "register");
      toast(`${count(created.length, "asset")} added, and ${number(updated.length)} changed.`);
    },
  });
}
