// The assets, worst first, and the form for one.

import { all, get, installed, patch, post } from "../api.js";
import { h, path, region } from "../dom.js";
import { bearingFields, channelField, rateField, rpmField, unitField, withBearing } from "../fields.js";
import { age, number } from "../format.js";
import { checkbox, dialog, field, fieldRow, select } from "../forms.js";
import { keepShowing } from "../live.js";
import {
  button,
  empty,
  heading,
  link,
  moment,
  pager,
  stateBadge,
  table,
  verdictBadge,
  withNote,
} from "../widgets.js";
import { whyOpen } from "./alerts.js";

const PAGE = 50;

/** Each tile, with the list's counts that it adds up. */
const GROUPS = [
  ["bad", "With an alert", ["alert"]],
  ["warn", "To look at", ["fault", "sensor_fault", "uncertain"]],
  ["good", "Healthy", ["healthy"]],
  ["idle", "Stopped or new", ["stopped", "new"]],
];

const lasting = (since) => moment(since, `for ${age(since)}`);

const CELLS = {
  Asset: ({ id, description }) => withNote(link("assets", id), description),
  Status: (asset) =>
    withNote(verdictBadge(asset.latest ?? asset), asset.latest && lasting(asset.latest.since)),
  Alert: ({ alert }) => alert && withNote(stateBadge(alert.state), lasting(alert.opened_at)),
  Why: ({ alert, prompt, latest }) =>
    h("span.why", (alert && whyOpen(alert)) ?? prompt?.message ?? latest?.reasons[0]),
  Measured: ({ latest }) => (latest ? moment(latest.measured_at, `${age(latest.measured_at)} ago`) : "Never"),
};

export async function assetsPage(signal) {
  let offset = 0;
  const turnTo = (wanted) => {
    offset = wanted;
    refresh();
  };
  const search = h("input", {
    type: "search",
    maxlength: 400,
    placeholder: "Find an asset",
    "aria-label": "Find an asset",
    oninput: () => turnTo(0),
  });
  const tiles = region((counts) =>
    h(
      "div.tiles",
      GROUPS.map(([tone, name], index) =>
        h(`div.${counts[index] ? tone : "idle"}`, h("strong", number(counts[index])), name),
      ),
    ),
  );
  const rows = region((shown, paging, any) => {
    if (!any) return nothingYet();
    return shown.length
      ? h("div.card", table(shown, CELLS), pager(paging, turnTo))
      : empty("No asset matches that");
  });

  async function load() {
    const from = (start) => get("assets", { search: search.value, limit: PAGE, offset: start });
    const page = await from(offset);
    return page.items.length || !offset ? page : from((offset = 0));
  }

  function show({ items, total, counts }) {
    const sums = GROUPS.map(([, , names]) => names.reduce((sum, name) => sum + counts[name], 0));
    const any = sums.some(Boolean);
    search.hidden = tiles.hidden = !any;
    tiles.show(sums);
    const minute = Math.floor(Date.now() / 60_000); // The ages move on even where the assets do not.
    rows.show(items, { offset, limit: PAGE, total }, any, minute);
  }

  const refresh = await keepShowing(signal, load, show);
  return [
    heading("Assets", "Worst first.", search, button("Add an asset", addAsset, { class: "primary" })),
    tiles,
    rows,
  ];
}

const nothingYet = () =>
  empty(
    "No assets yet",
    h(
      "p",
      "An asset is one measuring point on one machine. Add one and send it recordings: it learns what is " +
        "normal there, and opens an alert when a fault persists.",
    ),
    h("p", "To judge a single file, go to ", h("a", { href: "#/diagnose" }, "Diagnose"), "."),
  );

async function addAsset() {
  const name = field("Name", "id", { required: true, placeholder: "P-101 drive end" });
  await settingsDialog("Add an asset", "Add", name, {}, async (settings) => {
    location.hash = path`#/assets/${(await post("assets", settings)).id}`;
  });
}

export const editAsset = (asset) =>
  settingsDialog(`Edit ${asset.id}`, "Save", null, asset, (settings) =>
    patch(path`assets/${asset.id}`, settings),
  );

async function settingsDialog(title, action, name, asset, save) {
  const [models, conditions, { bearings }] = await Promise.all([
    all("models"),
    all("conditions"),
    installed(),
  ]);
  const bearing = bearingFields(bearings, asset.bearing);
  const ticks = conditions.map(({ id, rpm }) =>
    checkbox(rpm ? `${id} (${number(rpm, "rpm")})` : id, `condition.${id}`, asset.conditions?.includes(id)),
  );
  const body = [
    name,
    field("Description", "description", { value: asset.description }),
    fieldRow(rpmField({ value: asset.rpm }), rateField({ value: asset.sample_rate_hz }), bearing.choice),
    bearing.details,
    fieldRow(
      select("Model", "model", [["", "The default"], ...models.map((each) => each.name)], {
        value: asset.model,
      }),
      channelField({ value: asset.channel }),
      unitField({ value: asset.unit }),
    ),
    ticks.length > 0 &&
      h("fieldset", h("legend", "Conditions: the nearest by speed answers, in place of the model"), ticks),
  ];
  const submit = (values) => {
    const others = Object.entries(withBearing(values)).filter(([key]) => !key.startsWith("condition."));
    const ticked = conditions.map(({ id }) => id).filter((id) => values[`condition.${id}`]);
    return save({ ...Object.fromEntries(others), conditions: ticked });
  };
  return dialog({ title, body, action, submit });
}
