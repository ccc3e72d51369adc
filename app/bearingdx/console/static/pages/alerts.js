// Alerts: those of all assets, and acknowledging and closing one.

import { all, get, post } from "../api.js";
import { h, path, region } from "../dom.js";
import { capital, PARTS, time, verdict } from "../format.js";
import { checkbox, dialog, field, select } from "../forms.js";
import { keepShowing } from "../live.js";
import {
  actions,
  button,
  empty,
  heading,
  link,
  list,
  moment,
  pager,
  stateBadge,
  table,
  toast,
  toneOf,
  withNote,
} from "../widgets.js";

const PAGE = 25;

const subject = ({ part }) => (part ? verdict({ status: "fault", part }) : "Part not yet known");
/** An alert's first reason is the rule that opened it, which is the same for all. */
export const whyOpen = ({ reasons }) => reasons[1] ?? reasons[0];

export async function alertsPage(signal) {
  const query = { limit: PAGE, offset: 0 };
  const change = (changes) => {
    Object.assign(query, changes);
    return refresh();
  };
  const states = [["", "All"], ...["open", "acknowledged", "closed"].map((state) => [state, capital(state)])];
  const filter = select("State", "state", states, {
    onchange: ({ target }) => change({ state: target.value || null, offset: 0 }),
  });
  const rows = region(({ items, total }, { offset, state }) =>
    total
      ? h(
          "div.card",
          alertsTable(items, () => refresh(), true),
          pager({ offset, limit: PAGE, total }, (to) => change({ offset: to })),
        )
      : empty(
          `No ${state ?? ""} alerts`,
          h("p", "An alert opens when an asset's fault, or its departure from its baseline, persists."),
        ),
  );
  const refresh = await keepShowing(
    signal,
    () => get("alerts", query),
    (page) => rows.show(page, query),
  );
  return [heading("Alerts", "Newest first.", filter), rows];
}

export function alertsTable(alerts, refresh, withAsset = false) {
  return table(alerts, {
    ...(withAsset && { Asset: ({ asset }) => link("assets", asset) }),
    Opened: (alert) => withNote(moment(alert.opened_at), subject(alert)),
    State: (alert) => withNote(stateBadge(alert.state), alert.closed_at && moment(alert.closed_at)),
    "Why, and what was found": ({ found, note, outcome, ...alert }) => [
      h("span.why", whyOpen(alert)),
      found && h("p", h("strong", "Found: "), found),
      note && h("p", h("strong", "Note: "), note),
      outcome && h("small", outcome),
    ],
    "": (alert) => controls(alert, refresh),
  });
}

/** An alert that is not yet closed, in full. */
export function alertPanel(alert, refresh) {
  const acknowledged = alert.acknowledged_at && ` Acknowledged ${time(alert.acknowledged_at)}.`;
  return h(
    `section.banner.${toneOf(alert.state)}`,
    { "aria-label": "Alert" },
    h("div.spread", h("h2", `Alert: ${subject(alert).toLowerCase()}`), controls(alert, refresh)),
    h("p", `Opened ${time(alert.opened_at)}, and last borne out ${time(alert.last_seen_at)}.`, acknowledged),
    list(alert.reasons),
    alert.note && h("p", h("strong", "Note: "), alert.note),
  );
}

function controls(alert, refresh) {
  const control = (text, ask) =>
    button(text, async () => (await ask(alert)) && refresh(), {
      "aria-label": `${text} the alert of ${alert.asset}`,
    });
  return actions(
    alert.state === "open" && control("Acknowledge", acknowledge),
    control(alert.state === "closed" ? "Amend" : "Close", close),
  );
}

function acknowledge(alert) {
  return dialog({
    title: `Acknowledge the alert of ${alert.asset}`,
    body: [
      h("p.muted", "This says that someone has seen it. It goes on following the asset."),
      field("Note", "note"),
    ],
    action: "Acknowledge",
    submit: (values) => post(path`alerts/${alert.id}/acknowledge`, values),
  });
}

async function close(alert) {
  const conditions = await all("conditions");
  const labels = conditions.find(({ id }) => id === alert.condition)?.labels ?? [];
  const findings = [...new Set(["normal", ...Object.keys(PARTS), ...labels])];
  const targets = [
    ["", alert.condition ?? "None"],
    ...conditions.map(({ id }) => id).filter((id) => id !== alert.condition),
  ];
  return dialog({
    title: `Close the alert of ${alert.asset}`,
    body: [
      field("What was found", "found", {
        value: alert.found,
        list: "findings",
        hint: "With normal, a part (inner, outer, ball, cage) or a class, its recording becomes a labelled upload.",
      }),
      h(
        "datalist",
        { id: "findings" },
        findings.map((value) => h("option", { value })),
      ),
      select("The condition that gets the upload", "condition", targets),
      field("Note", "note", { value: alert.note }),
      checkbox("Learn the baseline anew, as after a repair", "reset_baseline", false),
    ],
    action: "Close the alert",
    async submit(values) {
      const { outcome, upload, found } = await post(path`alerts/${alert.id}/close`, values);
      toast(`The alert is closed. ${outcome ?? ""}`, found && !upload ? "warn" : "good");
    },
  });
}
