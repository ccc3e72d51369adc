// The fields that describe a recording or a machine.

import { all } from "./api.js";
import { fill, h } from "./dom.js";
import { field, fieldRow, numberField, select } from "./forms.js";
import { LABELS } from "./words.js";

export const textField = (name, more) => field(LABELS[name], name, more);
export const amountField = (name, more) => numberField(LABELS[name], name, more);
export const choiceField = (name, options, more) => select(LABELS[name], name, options, more);

export const OWN = { placeholder: "the file's own" };
export const rateField = (more) => amountField("sample_rate_hz", more);
export const channelField = (more) => textField("channel", { placeholder: "name or number", ...more });
export const unitField = (more) => textField("unit", { placeholder: "g or m/s2", ...more });

/** The speed or, where it is not known, the range in which to find it. */
export const speedFields = (given = {}, more) => [
  amountField("rpm", { value: given.rpm, ...more }),
  amountField("rpm_min", { value: given.rpm_min, placeholder: "if it varies" }),
  amountField("rpm_max", { value: given.rpm_max, placeholder: "if it varies" }),
];

/** Designations to suggest. A form works without them. */
export const bearingNames = async () => (await all("bearings").catch(() => [])).map(({ name }) => name);

/** The ways to give a bearing: the text of the choice, the inputs, and advice. */
const WAYS = {
  designation: ["Designation", [], "The number on the bearing. Put commas between several: 6205, NU 210."],
  orders: [
    "Fault orders",
    ["orders.inner", "orders.outer", "orders.ball", "orders.cage"],
    "As multiples of the shaft speed. A part that is left empty is not looked for.",
  ],
  geometry: [
    "Dimensions",
    ["elements", "element_diameter", "pitch_diameter", "contact_angle_deg"],
    "Count one row, and give both diameters in one unit.",
  ],
};

/** A row for a bearing, with `names` to suggest. Read it with `withBearing`. */
export function bearingFields(names, given) {
  const several = [given ?? []].flat();
  const byName = several.length !== 1 || typeof several[0] === "string";
  const first = byName ? "designation" : several[0].orders ? "orders" : "geometry";
  const designations = byName ? several.map((each) => each.name ?? each) : [];
  const value = designations.every((each) => typeof each === "string") ? designations.join(", ") : "";
  const placeholder = several.length > 1 && !value ? "several, as set by a program" : "if known";
  const detail = (name) =>
    amountField(`bearing.${name}`, {
      value: name.split(".").reduce((within, key) => within?.[key], several[0]),
      required: !/orders|angle/.test(name),
    });
  const [inputs, advice] = [h("div.contents"), h("small")];
  const choose = (way) => {
    const [, details, hint] = WAYS[way];
    fill(
      inputs,
      details.length ? details.map(detail) : textField("bearing", { value, placeholder, options: names }),
    );
    fill(advice, hint);
  };
  choose(first);
  const choice = select(
    "Bearing by",
    "bearing.by",
    Object.entries(WAYS).map(([way, [text]]) => [way, text]),
    {
      value: first,
      "data-fields": "bearing.orders",
      onchange: ({ target }) => choose(target.value),
    },
  );
  return h("div.field", fieldRow(choice, inputs), advice);
}

/** A form's values, with its bearing as the API takes it. */
export function withBearing(values) {
  const way = values["bearing.by"];
  const entered = WAYS[way][1].map((name) => [name.replace("orders.", ""), values[`bearing.${name}`]]);
  const details = Object.fromEntries(entered.filter(([, value]) => value !== null));
  const others = Object.entries(values).filter(([name]) => !name.startsWith("bearing."));
  const bearing = { designation: values.bearing, orders: { orders: details }, geometry: details }[way];
  return { ...Object.fromEntries(others), bearing };
}
