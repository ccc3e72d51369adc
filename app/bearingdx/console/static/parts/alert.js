// Showing alerts, and acknowledging and closing one.

import { all, forManagers, get, post, Problem } from "../lib/api.js";
import { h, path } from "../lib/dom.js";
import { changesDialog } from "../lib/editing.js";
import { textField } from "../lib/fields.js";
import { PARTS, time, verdict } from "../lib/format.js";
import { checkbox, select } from "../lib/forms.js";
import { table } from "../lib/table.js";
import {
  actions,
  button,
  link,
  moment,
  reasons,
  severityBadge,
  stateBadge,
  toast,
  toneOf,
  why,
  withNote,
} from "../lib/widgets.js";
import { inWords, LABELS } from "../lib/words.js";

const subject = ({ kind, part }) =>
  ({ sensor: "Sensor fault", silence: "No measurements arrive" })[kind] ??
  (part ? verdict({ status: "fault", part }) : "Fault, part not known");

export const echoNote = ({ echo_of }) => echo_of && "Probably an echo";
const said = (name, text) => text && h("p", h("strong", `${name}: `), text);

export function alertsTable(alerts, withAsset = false) {
  return table(alerts, {
    Asset: ({ asset }) => withAsset && link("assets", asset),
    Alert: (alert) => withNote(subject(alert), moment(alert.opened_at)),
    Severity: (alert) => withNote(severityBadge(alert), echoNote(alert)),
    State: (alert) => withNote(stateBadge(alert.state), alert.closed_at && moment(alert.closed_at)),
    "Why, and what was found": ({ reasons, found, note, outcome }) => [
      why(reasons[0]),
      said("Found", found),
      said("Note", note),
      outcome && h("small", inWords(outcome)),
    ],
    "": controls,
  });
}

/** An alert that is not yet closed, in full. `source` is the alert that it echoes. */
export function alertPanel(alert, source) {
  const acknowledged = alert.acknowledged_at && ` Acknowledged ${time(alert.acknowledged_at)}.`;
  const confirmed = alert.kind !== "silence" && `, and last confirmed ${time(alert.last_seen_at)}`;
  const title = actions(h("h2", `Alert: ${subject(alert).toLowerCase()}`), severityBadge(alert));
  return h(
    `section.banner.${toneOf(alert.state)}`,
    { "aria-label": "Alert" },
    h("div.spread", title, controls(alert)),
    h("p", `Opened ${time(alert.opened_at)}`, confirmed, ".", acknowledged),
    source && h("p", "This is probably an echo of ", link("assets", source.asset), ". Look there first."),
    reasons(alert.reasons),
    said("Note", alert.note),
  );
}

function controls(alert) {
  const control = (text, ask) =>
    button(text, () => ask(alert), { "aria-label": `${text} the alert of ${alert.asset}` });
  return forManagers(
    actions(
      alert.state === "open" && control("Acknowledge", acknowledge),
      control(alert.state === "closed" ? "Amend" : "Close", close),
    ),
  );
}

/** A function that posts a step of an alert. It first warns of whatever someone else has entered meanwhile. */
function sender(alert, step) {
  const url = path`alerts/${alert.id}`;
  return async (changes) => {
    const { state, found, note } = alert;
    const emptied = Object.entries(changes).map(([name, value]) => [name, value ?? ""]);
    try {
      return await post(`${url}/${step}`, { ...Object.fromEntries(emptied), seen: { state, found, note } });
    } catch (error) {
      if (error.status !== 409) throw error;
      alert = await get(url);
      if (alert.state === state && alert.found === found && alert.note === note) throw error;
      const theirs = [alert.found && ` Found: “${alert.found}”.`, alert.note && ` Note: “${alert.note}”.`];
      const next =
        step === "close" || alert.state !== "closed"
          ? " To save your changes over theirs, send the form again."
          : "";
      const what = alert.state === state ? "changed" : alert.state === "open" ? "reopened" : alert.state;
      throw new Problem({
        detail: `This alert has meanwhile been ${what}.${theirs.filter(Boolean).join("")}${next}`,
      });
    }
  };
}

function acknowledge(alert) {
  return changesDialog({
    title: `Acknowledge the alert of ${alert.asset}`,
    body: [
      h("p.muted", "This says that someone has seen it. If its severity rises, it opens again."),
      textField("note", { value: alert.note }),
    ],
    action: "Acknowledge",
    submit: sender(alert, "acknowledge"),
  });
}

async function close(alert) {
  const [isDamage, wasClosed] = [alert.kind === "damage", alert.state === "closed"];
  const conditions = isDamage ? await all("conditions") : [];
  const labels = conditions.find(({ id }) => id === alert.condition)?.labels ?? [];
  const others = conditions.map(({ id }) => id).filter((id) => id !== alert.condition);
  const send = sender(alert, "close");
  return changesDialog({
    title: `${wasClosed ? "Amend" : "Close"} the alert of ${alert.asset}`,
    body: [
      textField("found", {
        value: alert.found,
        options: isDamage && ["normal", ...Object.keys(PARTS), ...labels],
        hint: isDamage && "A part (inner, outer, ball, cage), normal, or your own words.",
      }),
      conditions.length > 0 &&
        select(
          "Upload its recording to",
          "condition",
          [["", alert.condition ?? "The asset's condition, if it has one"], ...others],
          {
            hint: "If the finding is a part or normal, adapting that condition again learns from it.",
          },
        ),
      textField("note", { value: alert.note }),
      alert.kind !== "silence" &&
        checkbox(`${LABELS.reset_baseline}, as after a repair`, "reset_baseline", false),
    ],
    action: wasClosed ? "Save" : "Close the alert",
    async submit(changes) {
      const { outcome, upload, found } = await send(changes);
      const wanted = found && (upload ?? changes.condition ?? alert.condition);
      const news = [wasClosed ? "The alert is amended." : "The alert is closed.", wanted && outcome];
      toast(news.filter(Boolean).join(" "), wanted && !upload ? "warn" : "good");
    },
  });
}
