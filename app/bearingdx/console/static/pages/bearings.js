// The bearings whose fault orders are known: looking one up, and adding the maker's.

import { forManagers, get, postFile, remove } from "../lib/api.js";
import { fill, h, path, region } from "../lib/dom.js";
import { count, number, PARTS } from "../lib/format.js";
import { confirmButton, dialog, dropZone, field, form } from "../lib/forms.js";
import { pager, table } from "../lib/table.js";
import { actions, button, card, heading, toast, withNote } from "../lib/widgets.js";
import { LABELS } from "../lib/words.js";

const PAGE = 50;
const ORIGINS = { own: "Your own", catalogue: "Built in", series: "Approximate, from its size" };

function order({ orders, ranges, approximate }, part) {
  const values = (approximate && ranges[part]) || [orders[part]];
  return h(
    "span.whole",
    values[0] ? values.map((value) => value.toFixed(approximate ? 2 : 3)).join(" to ") : "–",
  );
}

const CELLS = {
  Designation: ({ name, origin }) => withNote(h("strong.name", name), ORIGINS[origin]),
  ...Object.fromEntries(
    Object.keys(PARTS).map((part) => [LABELS[`bearing.orders.${part}`], (bearing) => order(bearing, part)]),
  ),
};

function deleteButton({ name, origin }) {
  const deleteIt = () => remove(path`bearings/${name}`);
  const button = confirmButton(
    "Delete",
    `Delete ${name}?`,
    "Its designation no longer gives these orders.",
    deleteIt,
    {
      "aria-label": `Delete ${name}`,
    },
  );
  return origin === "own" && forManagers(actions(button));
}

export async function bearingsPage(visit) {
  const found = h("div.region", { "aria-live": "polite" });
  async function lookUp({ name }) {
    fill(found);
    fill(found, table([await get(path`bearings/${name}`)], CELLS));
  }
  const ask = form(
    lookUp,
    actions(
      field("Designation", "name", { required: true, placeholder: "6309-2RS" }),
      h("button", "Look up"),
    ),
  );
  const rows = region((page) =>
    card("With exact orders", table(page.items, { ...CELLS, "": deleteButton }), pager(visit, page)),
  );
  await visit.keepShowing(() => visit.page("bearings", PAGE), rows.show);
  addEventListener("changed", () => fill(found), { signal: visit.signal });
  return [
    heading(
      "Bearings",
      "Fault orders, as multiples of the shaft speed. A common designation gives a range; its maker's orders are exact.",
      forManagers(button("Import bearings", importBearings, { class: "primary" })),
    ),
    card("Look one up", ask, found),
    rows,
  ];
}

function importBearings() {
  const zone = dropZone("Drop the list here, or choose a file", {
    hint: "CSV with the columns name, inner, outer, ball and cage",
  });
  return dialog({
    title: "Import bearings",
    body: [
      h("p.muted", "Give each order as a multiple of the shaft speed, and the ball's as 2 × BSF."),
      zone,
    ],
    action: "Import",
    async submit() {
      const { added, replaced } = await postFile("bearings", zone.files[0], {});
      toast(`${count(added, "bearing")} added, and ${number(replaced)} replaced.`);
    },
  });
}
