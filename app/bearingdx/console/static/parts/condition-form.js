// Adding a condition, and correcting one.

import { all, post } from "../lib/api.js";
import { path } from "../lib/dom.js";
import { editDialog } from "../lib/editing.js";
import {
  amountField,
  bearingFields,
  bearingNames,
  choiceField,
  rateField,
  textField,
  withBearing,
} from "../lib/fields.js";
import { dialog, fieldRow } from "../lib/forms.js";
import { goTo } from "../lib/visit.js";

const settings = (given, bearings) => [
  fieldRow(
    amountField("rpm", { value: given.rpm, hint: "The speed to adapt to." }),
    rateField({ value: given.sample_rate_hz, hint: "For files that give none." }),
  ),
  bearingFields(bearings, given.bearing),
];

/** Ask for a condition, with `given` filled in, and go to its page. `then(condition)` may give news for it. */
export async function addCondition(given = {}, then = () => []) {
  const [models, bearings] = await Promise.all([all("models"), bearingNames()]);
  const sources = [["", "None: learn this machine from its own uploads"], ...models.map(({ name }) => name)];
  await dialog({
    title: "Add a condition",
    body: [
      textField("id", {
        required: true,
        placeholder: "pump-1200",
        hint: "Letters, digits, dots, hyphens and underscores.",
      }),
      choiceField("model", sources, {
        value: given.model,
        hint: "Choose one only if it was trained on this machine. With none, give the speed and the bearing.",
      }),
      settings(given, bearings),
    ],
    action: "Add",
    async submit(values) {
      const condition = await post("conditions", withBearing(values));
      goTo(path`#/conditions/${condition.id}`, ...(await then(condition)));
    },
  });
}

export const editCondition = async (condition) =>
  editDialog(path`conditions/${condition.id}`, condition, {
    title: `Edit ${condition.id}`,
    body: settings(condition, await bearingNames()),
    read: withBearing,
  });
