// Forms that change what others may be changing too.

import { get, patch, Problem } from "./api.js";
import { h } from "./dom.js";
import { bearing } from "./format.js";
import { dialog, valuesOf } from "./forms.js";
import { LABELS } from "./words.js";

const same = (one, other) => JSON.stringify(one) === JSON.stringify(other);

/** Like `dialog`, but `submit(changes, values)` first gets only what the user changed. `read` shapes both. */
export function changesDialog({ body, submit, read = (values) => values, ...rest }) {
  const fields = h("div.region", body);
  const before = read(valuesOf(fields));
  const submitChanges = (entered) => {
    const values = read(entered);
    const changes = Object.entries(values).filter(([name, value]) => !same(value, before[name]));
    return submit(Object.fromEntries(changes), values);
  };
  return dialog({ ...rest, body: fields, submit: submitChanges });
}

/** Edit what is at `url`, which was `seen` so. It warns before it replaces a change that is newer. */
export function editDialog(url, seen, options) {
  async function submit(changes) {
    const now = await get(url);
    const overtaken = Object.keys(changes).filter((name) => !same(now[name], seen[name]));
    // Only a change that has been shown may be replaced.
    seen = { ...seen, ...Object.fromEntries(overtaken.map((name) => [name, now[name]])) };
    const replaced = Object.fromEntries(Object.keys(changes).map((name) => [name, now[name]]));
    if (!overtaken.length) return patch(url, { ...changes, seen: replaced });
    const theirs = overtaken.map(
      (name) => `“${LABELS[name]}” to “${(name === "bearing" ? bearing(now[name]) : now[name]) ?? ""}”`,
    );
    const detail = `Someone has meanwhile changed ${theirs.join(", and ")}. Save again to replace that.`;
    throw new Problem({ detail, field: overtaken[0] });
  }
  return changesDialog({ ...options, action: "Save", submit });
}
