// Adding a measurement to an asset or to a machine, and deleting one.

import { postFile, remove } from "../lib/api.js";
import { path } from "../lib/dom.js";
import { amountField, channelField, OWN, rateField, textField } from "../lib/fields.js";
import { count, time, verdict } from "../lib/format.js";
import { confirmButton, dialog, dropZone, fieldRow } from "../lib/forms.js";
import { toast } from "../lib/widgets.js";

/** A browser reports a file as sent up to about 100 ms late. */
const REPORT_MS = 250;

export const measurementUrl = ({ asset, measured_at }) => path`assets/${asset}/measurements/${measured_at}`;

export function measureAsset(asset) {
  const or = (value) => (value ? { placeholder: value } : OWN);
  const fields = [
    amountField("rpm", or(asset.rpm)),
    rateField(or(asset.sample_rate_hz)),
    channelField(asset.channel && or(asset.channel)),
  ];
  return ask(asset.id, fields, async (file, values, options) => {
    const answer = await postFile("diagnose", file, { ...values, asset: asset.id }, options);
    const news = `${answer.repeated ? "It was there already" : "Stored"}: ${verdict(answer).toLowerCase()}.`;
    return { items: [answer], news: [news, answer.repeated ? "warn" : "good"] };
  });
}

export function measureMachine(id) {
  const fields = [amountField("rpm", { placeholder: "each asset's own" }), rateField(OWN)];
  return ask(id, fields, async (file, values, options) => {
    const { items, skipped } = await postFile(path`machines/${id}/measurements`, file, values, options);
    const fresh = items.filter(({ repeated }) => !repeated).length;
    const left = [
      ...items.filter(({ repeated }) => repeated).map(({ asset }) => `${asset}: It was there already.`),
      ...Object.entries(skipped).map(([asset, why]) => `${asset}: ${why}`),
    ];
    return {
      items,
      news: [[`Stored for ${count(fresh, "asset")}.`, ...left].join("\n"), left.length ? "warn" : "good"],
    };
  });
}

/** Cancelling stops a file that is still on its way. Where it has arrived, what it stored is deleted again. */
function ask(name, fields, send) {
  const zone = dropZone("Drop a recording here, or choose a file");
  const when = textField("measured_at", {
    type: "datetime-local",
    hint: "In your own time zone. If left empty: now.",
  });
  async function submit({ measured_at, ...values }, closed) {
    const stop = new AbortController();
    let sent = false;
    closed.addEventListener("abort", () => setTimeout(() => sent || stop.abort(), REPORT_MS));
    const { items, news } = await send(
      zone.files[0],
      { ...values, measured_at: measured_at && new Date(measured_at).toISOString() },
      { signal: stop.signal, onSent: () => (sent = true) },
    );
    if (!closed.aborted) return toast(...news);
    await Promise.all(
      items.filter(({ repeated }) => !repeated).map((each) => remove(measurementUrl(each))),
    ).then(
      () => toast("Cancelled. The recording had already arrived, so it was deleted again."),
      (error) =>
        toast(`The recording had already arrived, and stays in the history. ${error.message}`, "warn"),
    );
  }
  return dialog({
    title: `Add a measurement to ${name}`,
    body: [zone, when, fieldRow(fields)],
    action: "Add",
    submit,
    cancellable: true,
  });
}

export function deleteMeasurementButton(measurement, then) {
  const name = `the measurement of ${time(measurement.measured_at)}`;
  const consequence = "The baseline, the severity and the alerts are worked out again without it.";
  const deleteIt = () => remove(measurementUrl(measurement)).then(then);
  return confirmButton("Delete", `Delete ${name}?`, consequence, deleteIt, {
    "aria-label": `Delete ${name}`,
  });
}
