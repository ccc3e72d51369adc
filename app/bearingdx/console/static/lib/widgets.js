// The pieces that pages share.

import { fill, h, path } from "./dom.js";
import * as format from "./format.js";
import { inWords } from "./words.js";

const toasts = document.getElementById("toast");

const TONES = {
  bad: ["fault", "open", "failed", "danger"],
  odd: ["sensor_fault"],
  warn: ["uncertain", "acknowledged", "warning"],
  good: ["healthy", "succeeded"],
  info: ["queued", "running", "watch"],
};
export const toneOf = (state) => Object.keys(TONES).find((tone) => TONES[tone].includes(state)) ?? "idle";

export const badge = (tone, text) => h(`span.badge.${tone}`, text);
export const stateBadge = (state) => badge(toneOf(state), format.capital(state));
export const verdictBadge = (answer) => badge(toneOf(answer.status), format.verdict(answer));
export const severityBadge = ({ severity }) =>
  severity && h(`span.badge.solid.${toneOf(severity)}`, format.capital(severity));
export const link = (page, name, text = name) => h("a", { href: path`#/${page}/${name}` }, text);
export const links = (page, names) =>
  names.length > 0 && names.map((name, index) => [index > 0 && ", ", link(page, name)]);
export const moment = (at, text = format.time(at)) =>
  h("time", { datetime: at, title: new Date(at).toString() }, text);
export const list = (items) =>
  items.length > 0 &&
  h(
    "ul",
    items.map((each) => h("li", each)),
  );
export const actions = (...controls) => h("div.actions", controls);
export const columns = (...parts) => h("div.columns", parts);
export const dotted = (...parts) => parts.filter(Boolean).map((part, index) => [index > 0 && " · ", part]);
export const withNote = (main, note) => [main, note && h("small", note)];
export const notice = (tone, ...content) =>
  h(`div.notice.${tone}`, { role: tone === "bad" && "alert" }, content);
export const refusal = ({ message, field }) => notice("bad", inWords(message, field));
export const reasons = (texts) => list(texts.map((each) => inWords(each)));
export const why = (text) => text && h("span.why", inWords(text));
export const empty = (title, ...advice) => h("div.empty", h("h2", title), advice);

export function heading(title, about, ...controls) {
  return h(
    "header.heading",
    h("div", h("h1", { tabindex: -1 }, title), about && h("p.muted", about)),
    actions(controls),
  );
}

/** `head` is a title, or a title and its controls. */
export function card(head, ...content) {
  const [title, ...controls] = [head].flat();
  return h("section.card", { "aria-label": title }, h("header", h("h2", title), actions(controls)), content);
}

/** A verdict, with one line about it and its reasons. */
export function banner(answer, about, ...more) {
  return h(
    `section.banner.${toneOf(answer.status)}`,
    { "aria-label": "Verdict" },
    actions(h("h2", format.verdict(answer)), severityBadge(answer)),
    h("p", about),
    reasons(answer.reasons),
    more,
  );
}

/** An uncertain answer was decided by nothing, even where its `basis` names the classifier. */
export const decidedBy = ({ basis, status }) =>
  status !== "uncertain" &&
  {
    classifier: "Decided by the classifier",
    evidence: "Decided by the envelope spectrum",
    baseline: "Decided by the asset's baseline",
    velocity: "Decided by the velocity",
    signal: "Decided by a check of the signal",
  }[basis];

/** Names and values. A name with no value is left out. */
export function facts(values) {
  const known = Object.entries(values).filter(([, value]) => value || value === 0);
  return h(
    "dl.facts",
    known.map(([name, value]) => h("div", h("dt", name), h("dd", value))),
  );
}

/** Horizontal bars from rows of { name, share, text?, tone? }. */
export function bars(rows) {
  return h(
    "div.bars",
    rows.map(({ name, share, text = format.percent(share), tone = "info" }) => [
      h("span", name),
      h(`meter.${tone}`, { value: share, "aria-label": name }),
      h("span", text),
    ]),
  );
}

export const largestFirst = (shares) =>
  Object.entries(shares)
    .map(([name, share]) => ({ name, share }))
    .sort((one, other) => other.share - one.share);

/** The attributes of a control whose own text is short. */
export const named = (name) => ({ "aria-label": name, title: name });

/** A button that ignores presses while it works, and says why if that fails. */
export function button(text, work, attributes = {}) {
  const onclick = async () => {
    if (element.ariaBusy) return;
    element.ariaBusy = "true";
    toasts.querySelector(".bad")?.remove();
    try {
      await work();
    } catch (error) {
      toast(error.message, "bad");
    } finally {
      element.ariaBusy = null;
    }
  };
  const element = h("button", { type: "button", onclick, ...attributes }, text);
  return element;
}

/** News of what an action did. Good news fades. The rest stays until the user moves on or dismisses it. */
export function toast(text, tone = "good") {
  const shown = notice(
    tone,
    h("span", tone === "good" ? text : inWords(text)),
    button("Dismiss", clearToast),
  );
  fill(toasts, shown);
  if (tone === "good") setTimeout(() => shown.remove(), 8000);
}

export const clearToast = () => fill(toasts);
