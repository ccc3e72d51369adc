// The models, and one model's card.

import { all, forManagers, get, remove } from "../lib/api.js";
import { h, path, region } from "../lib/dom.js";
import { count, number, verdict } from "../lib/format.js";
import { confirmButton } from "../lib/forms.js";
import { markdown } from "../lib/markdown.js";
import { addCondition } from "../parts/condition-form.js";
import { table } from "../lib/table.js";
import { goTo } from "../lib/visit.js";
import { badge, button, card, facts, heading, link, moment, why, withNote } from "../lib/widgets.js";

const TRAIN = h("code", "bearingdx train MANIFEST --name NAME");

/** A trained model is for its own machine. The shipped ones differ in what else they are for. */
const USES = new Map([
  ["cwru", "Trying the service, and adapting to another speed or load of that rig."],
  ["cwru-dae-cnn", "Signals as short as 900 points, and the MK-MMD paper's method."],
  ["cwru-multiscale", "Comparing with the JMMD paper's method."],
]);
const suits = ({ name, shipped }) =>
  (shipped && USES.get(name)) || "That machine, and adapting to its other speeds and loads.";
const speeds = ({ calibration }) =>
  calibration.rpm_ranges.map(([low, high]) => `${number(low)} to ${number(high, "rpm")}`).join(", ") ||
  "Speeds not known";

const CELLS = {
  Model: (model) =>
    withNote(
      [link("models", model.name), " ", model.default && badge("info", "Default")],
      model.shipped ? "Shipped" : "Your own",
    ),
  "Machine that it knows": (model) => withNote(why(model.machine), speeds(model)),
  "Use it for": (model) => why(suits(model)),
  Window: (model) =>
    withNote(h("span.whole", `${number(model.window)} points`), `at ${number(model.sample_rate_hz, "Hz")}`),
};

export async function modelsPage(visit) {
  const rows = region((models) => h("div.card", table(models, CELLS)));
  await visit.keepShowing(() => all("models"), rows.show);
  return [
    heading(
      "Models",
      "Each knows only the machine that it was trained on. The default answers where none is named.",
    ),
    rows,
    h(
      "p.muted",
      "For your own machine, ",
      h("a", { href: "#/conditions" }, "add a condition"),
      " with its bearing and speed: that needs no labelled faults. If you have them, run ",
      TRAIN,
      ".",
    ),
  ];
}

export async function modelPage(_, name) {
  const url = path`models/${name}`;
  const model = await get(url);
  const deleteIt = async () => {
    await remove(url);
    goTo("#/models", `${name} is deleted.`);
  };
  const about = facts({
    Machine: model.machine,
    "Use it for": suits(model),
    Network: model.network,
    "Shortest signal": `${number(model.points_needed)} points at ${number(model.points_needed_at_hz, "Hz")}`,
    "Made for": speeds(model),
    "Held-out accuracy": model.held_back_accuracy !== null && `${model.held_back_accuracy.toFixed(2)}%`,
    "Adapted by": model.method,
    Source: model.source_recordings ? count(model.source_recordings, "recording") : "Embeddings only",
    Added: moment(model.created_at),
  });
  const classes = table(model.classes, {
    Class: ({ label }) => label,
    Means: ({ part }) => (part === "none" ? "Healthy" : verdict({ status: "fault", part })),
  });
  return [
    heading(
      model.name,
      `${model.shipped ? "A shipped model" : "One of your own models"}${model.default ? ", and the default" : ""}`,
      forManagers(
        button("Add a condition", () => addCondition({ model: model.name }), { class: "primary" }),
        !model.shipped &&
          confirmButton("Delete", `Delete ${model.name}?`, "Its source recordings go with it.", deleteIt),
      ),
    ),
    h("div.card", about),
    h(
      "div.columns.uneven",
      // The card's own title is the model's name, which the page already has.
      card(
        "Model card",
        model.card ? markdown(model.card.replace(/^# .*/, "")) : h("p.muted", "This model has no card."),
      ),
      card("Classes", classes),
    ),
  ];
}
