// Drop in a file, and see the verdict.

import { all, postFile } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import {
  bearingFields,
  bearingNames,
  channelField,
  OWN,
  rateField,
  speedFields,
  unitField,
  withBearing,
} from "../lib/fields.js";
import { dropZone, fieldRow, form, optionsOf, select, valuesOf } from "../lib/forms.js";
import { analysis } from "../parts/analysis.js";
import { button, heading, notice } from "../lib/widgets.js";

/** Made once, so that the file, the fields and the verdict are still there after a look at another page. */
let bench;

export async function diagnosePage(_, condition) {
  const [models, conditions, bearings] = await Promise.all([
    all("models"),
    all("conditions"),
    bearingNames(),
  ]);
  const answerers = [
    ["", "The default"],
    ...conditions.map(({ id }) => [`condition:${id}`, id]),
    ...models.map(({ name }) => [`model:${name}`, `${name} (model)`]),
  ];
  bench ??= makeBench(bearings);
  bench.offer(answerers, condition);
  return [heading("Diagnose", "One recording of acceleration. Nothing is stored."), bench];
}

function makeBench(bearings) {
  const result = h("div.region", { tabindex: -1 });
  const outdated = notice("warn", "The fields have changed since the verdict below. Press Diagnose.");
  const zone = dropZone("Drop a recording here, or choose a file", {
    onFiles() {
      markOutdated();
      if (request) request.abort();
      else details.requestSubmit();
    },
  });
  let request, asked, linkedTo;

  const question = () => ({ file: zone.files[0], values: JSON.stringify(valuesOf(details)) });
  const isOutdated = () => asked.file !== question().file || asked.values !== question().values;
  const markOutdated = () => {
    outdated.hidden = Boolean(request) || !result.childElementCount || !isOutdated();
    result.classList.toggle("outdated", !outdated.hidden);
  };

  /** Ask until the answer is to the file and the fields as they are now, or the user cancels. */
  async function ask() {
    const cancel = new AbortController();
    const waiting = h("p.muted", { role: "status" });
    const progress = h("progress", { "aria-label": "Diagnosing" });
    const stop = button("Cancel", () => cancel.abort());
    fill(result, h("div.card", h("div.spread", waiting, stop), progress));
    for (;;) {
      [request, asked] = [new AbortController(), question()];
      markOutdated();
      fill(waiting, `Diagnosing ${asked.file?.name}…`);
      const { answerer, ...fields } = withBearing(valuesOf(details));
      const [kind, name] = answerer?.split(":") ?? [];
      if (kind) fields[kind] = name;
      const answer = postFile("analyse", asked.file, fields, {
        signal: AbortSignal.any([cancel.signal, request.signal]),
      });
      await answer.catch(() => {});
      if (cancel.signal.aborted || !(isOutdated() || request.signal.aborted) || !details.checkValidity())
        return answer;
    }
  }

  async function diagnose() {
    const answer = await ask().finally(() => {
      request = null;
      fill(result);
    });
    fill(result, analysis(answer, asked.file.name));
    markOutdated();
    if (!document.activeElement.matches("select, input:not([type=file])"))
      result.focus({ preventScroll: true });
    result.firstChild.scrollIntoView({ block: "nearest" });
  }

  const details = form(
    diagnose,
    zone,
    fieldRow(rateField(OWN), speedFields({}, OWN), channelField(), unitField()),
    h(
      "div.columns.uneven",
      bearingFields(bearings),
      select("Answer with", "answerer", [], { "data-fields": "condition model" }),
    ),
    h(
      "div.spread",
      h(
        "small",
        "Give the speed or its range to look for impacts, and the bearing to name the damaged part.",
      ),
      h("button.primary", "Diagnose"),
    ),
  );
  details.addEventListener("input", markOutdated);
  details.addEventListener("change", () => (request && isOutdated() ? request.abort() : markOutdated()));

  /** A link from a condition chooses it. Coming Back to that address leaves the user's own choice. */
  function offer(answerers, condition) {
    const { answerer } = details.elements;
    const isNewLink = condition && linkedTo !== history.state;
    if (isNewLink) linkedTo = history.state;
    fill(answerer, optionsOf(answerers, isNewLink ? `condition:${condition}` : answerer.value));
    markOutdated();
  }

  return Object.assign(h("div.region", h("div.card", details), outdated, result), { offer });
}
