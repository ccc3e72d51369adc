// An asset's settings, its baseline and its classifier.

import { forManagers, patch, post, remove, get } from "../lib/api.js";
import { h, path } from "../lib/dom.js";
import { bearing, count, MACHINE_CLASSES, number } from "../lib/format.js";
import { confirmButton } from "../lib/forms.js";
import { table } from "../lib/table.js";
import { goTo } from "../lib/visit.js";
import { actions, button, card, columns, facts, link, links, notice, toast, withNote } from "../lib/widgets.js";
import { inWords } from "../lib/words.js";
import { editAsset } from "./asset-form.js";
import { addCondition } from "./condition-form.js";

export const setupCards = (asset) => columns(settingsCard(asset), baselineCard(asset), classifierCard(asset));

function settingsCard(asset) {
  const range = asset.rpm_min && `${number(asset.rpm_min)} to ${number(asset.rpm_max, "rpm")}`;
  const advice =
    !asset.rpm && !range && !asset.latest?.rpm
      ? "Set its speed or speed range, so that bearing impacts can be looked for."
      : !asset.bearing && "Set its bearing, so that the damaged part can be named.";
  return card(
    ["Settings", forManagers(button("Edit", () => editAsset(asset)))],
    facts({
      Speed: asset.rpm ? number(asset.rpm, "rpm") : !range && "Not set",
      "Speed range": range,
      Bearing: bearing(asset.bearing) ?? "Not known",
      "Sample rate": asset.sample_rate_hz ? number(asset.sample_rate_hz, "Hz") : "Not set",
      Channel: asset.channel,
      Unit: asset.unit,
      "Machine class": MACHINE_CLASSES[asset.machine_class],
    }),
    advice && h("small", advice),
  );
}

function baselineCard({ id, baselines }) {
  const relearn = async () => {
    await remove(path`assets/${id}/baseline`);
    toast("The baseline will be learnt from the next measurements.");
  };
  const warning =
    "The next measurements become the normal level, so do this only after an overhaul. History and alerts stay.";
  const cells = {
    At: ({ rpm, condition }) =>
      withNote(
        h("span.whole", rpm ? number(rpm, "rpm") : "Any speed"),
        condition && h("span.name", condition),
      ),
    "Usual RMS": ({ rms, unit }) => h("span.whole", number(rms, unit)),
    State: ({ measurements, measurements_needed }) =>
      measurements_needed
        ? `Learning: ${number(measurements_needed)} to go`
        : `Learnt from ${count(measurements, "measurement")}`,
  };
  return card(
    [
      "Baseline",
      baselines.length > 0 &&
        forManagers(confirmButton("Learn anew", "Learn the baseline anew?", warning, relearn)),
    ],
    baselines.length
      ? table(baselines, cells)
      : h("p.muted", "It will be learnt from the next measurements."),
  );
}

function classifierCard(asset) {
  const { id, conditions, model, prompt } = asset;
  const url = path`assets/${id}`;
  const adapt = async () => {
    const job = await post(`${url}/adapt`);
    goTo(path`#/conditions/${job.condition}`, `A classifier for ${id} is being trained.`);
  };
  async function join(condition) {
    try {
      await patch(url, { conditions: [...(await get(url)).conditions, condition.id] });
      return [`${id} now uses this condition. Upload its recordings here, and adapt.`];
    } catch (error) {
      return [`The condition was made, but not added to ${id}. ${error.message}`, "warn"];
    }
  }
  const how =
    "It is trained on the recordings of this asset's baseline, with simulated faults laid over them. It needs no labels.";
  return card(
    "Classifier",
    facts({
      "Answered by":
        links("conditions", conditions) ||
        (model ? link("models", model) : "The default model, where it knows the machine"),
    }),
    prompt && notice("info", inWords(prompt.message)),
    forManagers(
      actions(
        confirmButton("Train a classifier", `Train a classifier for ${id}?`, how, adapt, { danger: false }),
        prompt &&
          button("Add the condition", () => addCondition({ ...prompt, bearing: asset.bearing }, join)),
      ),
      h("small", "Training needs the bearing, the speed and a learnt baseline. It needs no labelled faults."),
    ),
  );
}
