// Adding an asset, and changing its settings.

import { all, get, post } from "../lib/api.js";
import { h, path } from "../lib/dom.js";
import { editDialog } from "../lib/editing.js";
import {
  bearingFields,
  bearingNames,
  channelField,
  choiceField,
  rateField,
  speedFields,
  textField,
  unitField,
  withBearing,
} from "../lib/fields.js";
import { MACHINE_CLASSES, number } from "../lib/format.js";
import { checkbox, dialog, fieldRow } from "../lib/forms.js";
import { goTo } from "../lib/visit.js";

/** `given` is filled in. */
export async function addAsset(given = {}) {
  return dialog({
    title: "Add an asset",
    body: [textField("id", { required: true, placeholder: "P-101 drive end" }), await settings(given)],
    action: "Add",
    submit: async (values) => goTo(path`#/assets/${(await post("assets", read(values))).id}`),
  });
}

export const editAsset = async (asset) =>
  editDialog(path`assets/${asset.id}`, asset, {
    title: `Edit ${asset.id}`,
    body: await settings(asset),
    read,
  });

async function settings(asset) {
  const [models, conditions, machines, bearings] = await Promise.all([
    all("models"),
    all("conditions"),
    get("machines", { limit: 1000 }),
    bearingNames(),
  ]);
  const choices = (existing, used) => {
    const gone = used.filter((name) => name && !existing.some(([each]) => each === name));
    return [...existing, ...gone.map((name) => [name, `${name} (deleted)`])];
  };
  const described = conditions.map(({ id, rpm }) => [id, rpm ? `${id} (${number(rpm, "rpm")})` : id]);
  const ticks = choices(described, asset.conditions ?? []).map(([id, text]) =>
    checkbox(text, `condition.${id}`, asset.conditions?.includes(id)),
  );
  const modelChoices = choices(
    models.map(({ name }) => [name, name]),
    [asset.model],
  );
  const legend = h("legend", "Conditions: the nearest by speed answers, in place of the model");
  return [
    textField("description", { value: asset.description }),
    fieldRow(
      textField("machine", {
        value: asset.machine,
        options: machines.items.map(({ id }) => id),
        hint: "Shared by the points on one frame.",
      }),
      choiceField("machine_class", [["", "Not known"], ...Object.entries(MACHINE_CLASSES)], {
        value: asset.machine_class,
        hint: "ISO 20816-3. Group 1 is above 300 kW.",
      }),
    ),
    fieldRow(speedFields(asset)),
    bearingFields(bearings, asset.bearing),
    fieldRow(
      rateField({ value: asset.sample_rate_hz }),
      channelField({ value: asset.channel }),
      unitField({ value: asset.unit }),
    ),
    choiceField("model", [["", "The default"], ...modelChoices], { value: asset.model }),
    ticks.length > 0 && h("fieldset", { tabindex: -1, "data-fields": "condition conditions" }, legend, ticks),
  ];
}

function read(values) {
  const { ticks = [], others } = Object.groupBy(Object.entries(withBearing(values)), ([name]) =>
    name.startsWith("condition.") ? "ticks" : "others",
  );
  const conditions = ticks.filter(([, ticked]) => ticked).map(([name]) => name.replace("condition.", ""));
  return { ...Object.fromEntries(others), conditions };
}
