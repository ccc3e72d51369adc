// A condition's uploads: sending files, and what is held.

import { forManagers, patch, remove } from "../lib/api.js";
import { fill, h, path, region } from "../lib/dom.js";
import { amountField, channelField, choiceField, OWN, rateField } from "../lib/fields.js";
import { count, number } from "../lib/format.js";
import { confirmButton, dropZone, fieldRow, optionsOf, valuesOf } from "../lib/forms.js";
import { pager, table } from "../lib/table.js";
import { actions, button, card, moment, toast, withNote } from "../lib/widgets.js";
import { batchOf } from "./batch.js";

const nameOf = ({ file_name, id }) => file_name ?? `Upload ${id.slice(0, 8)}`;

/** `card.show(condition, page)` draws a page of the uploads. `onBusy` is told whether files are on their way. */
export function uploadsCard(visit, { id, labels }, onBusy) {
  const url = path`conditions/${id}/uploads`;
  const choices = [["", "Not known"], ...labels];
  const batch = batchOf(id);
  const once = { hint: "For the next files only." };
  const fields = fieldRow(
    choiceField("label", choices, once),
    amountField("rpm", { ...OWN, ...once }),
    channelField(),
    rateField(OWN),
  );
  const control = (name) => fields.querySelector(`[name=${name}]`);
  const send = (files) => {
    const values = valuesOf(fields);
    for (const name of ["label", "rpm"]) control(name).value = "";
    batch.add(files.map((file) => ({ file, fields: values })));
  };

  const progress = h("p.muted");
  const sending = h(
    "div.spread",
    progress,
    button("Stop", () => batch.stop()),
  );
  const outcome = h("div.region", { "aria-live": "polite" });
  const mended = ({ label, rpm }) => ({ ...valuesOf(fields), label, rpm: valuesOf(fields).rpm ?? rpm });
  function drawBatch() {
    sending.hidden = !batch.busy;
    fill(progress, batch.progress);
    fill(outcome, batch.outcome(mended));
    onBusy(batch.busy);
  }
  batch.watch(drawBatch, visit.signal);

  const discard = (what) => () => remove(what).then(() => batch.forgetTaken());
  const labelChoice = (upload) => {
    let stored = upload.label ?? "";
    async function onchange({ target }) {
      try {
        stored = (await patch(`${url}/${upload.id}`, { label: target.value || null })).label ?? "";
        batch.forgetTaken();
        toast(`${nameOf(upload)} ${stored ? `is now labelled ${stored}` : "now has no label"}.`);
      } catch (error) {
        target.value = stored;
        toast(error.message, "bad");
      }
    }
    return h("select", { "aria-label": `Label of ${nameOf(upload)}`, onchange }, optionsOf(choices, stored));
  };
  const cells = {
    File: (upload) => withNote(h("span.name", nameOf(upload)), moment(upload.created_at)),
    Length: ({ points, sample_rate_hz }) => h("span.whole", number(points / sample_rate_hz, "s")),
    Rate: ({ sample_rate_hz }) => h("span.whole", number(sample_rate_hz, "Hz")),
    Speed: ({ rpm }) => rpm !== null && h("span.whole", number(rpm, "rpm")),
    Channel: ({ channel }) => channel,
    Label: (upload) => forManagers(labelChoice(upload)) || upload.label,
    "": (upload) =>
      forManagers(
        actions(
          confirmButton(
            "Delete",
            `Delete ${nameOf(upload)}?`,
            "Versions that were made from it stay.",
            discard(`${url}/${upload.id}`),
            {
              "aria-label": `Delete ${nameOf(upload)}`,
            },
          ),
        ),
      ),
  };
  const held = region((condition, page) => {
    const needed = condition.upload_windows_needed;
    const { points_needed, sample_rate_hz } = condition;
    const length = sample_rate_hz
      ? `, or ${number((needed * points_needed) / sample_rate_hz, "s")} of signal`
      : "";
    const enough = needed
      ? `Adapting to uploads needs ${count(needed, "more window")}${length}.`
      : "That is enough to adapt.";
    const holds = page.total
      ? `${count(page.total, "upload")}, with ${count(condition.upload_windows, "window")}.`
      : "Nothing is uploaded yet.";
    return [
      h(
        "div.spread",
        h("p", `${holds} ${enough}`),
        page.total > 1 &&
          forManagers(
            confirmButton("Delete all", "Delete all the uploads?", "The versions stay.", discard(url)),
          ),
      ),
      page.total > 0 && table(page.items, cells),
      pager(visit, page),
    ];
  });
  const zone = dropZone("Drop recordings here, or choose files", { onFiles: send, multiple: true });
  function show(condition, page) {
    for (const name of ["rpm", "sample_rate_hz"])
      control(name).placeholder = condition[name] ?? OWN.placeholder;
    held.show(condition, page);
  }
  return Object.assign(card("Uploads", fields, zone, sending, outcome, held), { show });
}
