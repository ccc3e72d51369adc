// Fields, forms and dialogs.

import { fill, h } from "./dom.js";
import { actions, button, clearToast, refusal, toast } from "./widgets.js";

let fieldsMade = 0;

function labelled(label, control, hint) {
  control.id = `field-${++fieldsMade}`;
  if (hint) control.setAttribute("aria-describedby", `${control.id}-hint`);
  return h(
    "div.field",
    h("label", { for: control.id }, label),
    control,
    hint && h("small", { id: `${control.id}-hint` }, hint),
  );
}

/** `options` are texts to suggest. */
export function field(label, name, { hint, options, ...attributes } = {}) {
  const input = h("input", { name, autocomplete: "off", ...attributes });
  const element = labelled(label, input, hint);
  if (!options) return element;
  input.setAttribute("list", `${input.id}-options`);
  const items = [...new Set(options)].map((value) => h("option", { value }));
  element.append(h("datalist", { id: `${input.id}-options` }, items));
  return element;
}

export const numberField = (label, name, attributes) =>
  field(label, name, { type: "number", step: "any", min: 0, ...attributes });

/** Each option is a text, or a value and its text. */
export function optionsOf(options, chosen) {
  const pairs = options.map((each) => (Array.isArray(each) ? each : [each, each]));
  return pairs.map(([value, text]) => new Option(text, value, false, value === chosen));
}

export const select = (label, name, options, { hint, value, ...attributes } = {}) =>
  labelled(label, h("select", { name, ...attributes }, optionsOf(options, value)), hint);

/** A choice that is part of a visit's view, and so of the address. `options` maps each value to its text. */
export const viewChoice = (visit, label, name, options) =>
  select(label, name, Object.entries(options), {
    value: visit.view[name],
    "aria-label": label,
    onchange: ({ target }) => visit.change({ [name]: target.value, offset: 0 }),
  });

export const viewSearch = (visit, label) =>
  h("input", {
    type: "search",
    value: visit.view.search,
    maxlength: 400,
    placeholder: label,
    "aria-label": label,
    oninput: ({ target }) => visit.change({ search: target.value, offset: 0 }),
  });

export const checkbox = (label, name, checked) =>
  h("label.check", h("input", { type: "checkbox", name, checked }), label);
export const fieldRow = (...fields) => h("div.fields", fields);

/** What a form's fields hold. An empty one is null. */
export function valuesOf(element) {
  const read = (control) => {
    if (control.type === "checkbox") return control.checked;
    const text = control.tagName === "SELECT" ? control.value : control.value.trim();
    return text === "" ? null : control.type === "number" ? Number(text) : text;
  };
  return Object.fromEntries(
    [...element.querySelectorAll("[name]")].map((control) => [control.name, read(control)]),
  );
}

/** The control for a field that the service names, such as bearing.elements, or else for what holds it. */
function controlFor(element, name = "") {
  const answersTo = (control) => [control.name, ...(control.dataset.fields?.split(" ") ?? [])].includes(name);
  if (!name) return null;
  return [...element.elements].find(answersTo) ?? controlFor(element, name.replace(/\.?[^.]*$/, ""));
}

/** A form that shows a refusal in itself and moves to the field at fault, until `form.clear()` or an edit. */
export function form(submit, ...content) {
  const said = h("div.region");
  const clear = () => {
    fill(said);
    for (const control of element.elements) control.ariaInvalid = null;
  };
  const onsubmit = async (event) => {
    event.preventDefault();
    if (element.ariaBusy) return;
    element.ariaBusy = "true";
    clear();
    clearToast();
    try {
      await submit(valuesOf(element));
    } catch (error) {
      if (error.name === "AbortError") return;
      if (!element.checkVisibility()) toast(error.message, "bad");
      fill(said, refusal(error));
      said.scrollIntoView({ block: "nearest" });
      const control = controlFor(element, error.field);
      if (control) control.ariaInvalid = "true";
      control?.focus();
    } finally {
      element.ariaBusy = null;
    }
  };
  const oninput = ({ target }) => target.ariaInvalid && clear();
  const element = h("form", { onsubmit, oninput }, content, said);
  return Object.assign(element, { clear });
}

/**
 * Ask in a modal form. Resolves to whether `submit(values, closed)` was carried out. While that is under way
 * it cannot be cancelled, unless it is `cancellable`: `submit` then heeds the signal `closed`.
 */
export function dialog({ title, body, action, submit, danger = false, cancellable = false }) {
  const closed = new AbortController();
  const cancel = button("Cancel", () => element.close());
  const carryOut = async (values) => {
    cancel.disabled = !cancellable;
    try {
      await submit(values, closed.signal);
      element.close("done");
    } finally {
      cancel.disabled = false;
    }
  };
  const element = h(
    "dialog",
    { "aria-label": title, oncancel: (event) => cancel.disabled && event.preventDefault() },
    h("h2", title),
    form(carryOut, body, actions(cancel, h(danger ? "button.danger" : "button.primary", action))),
  );
  document.body.append(element);
  element.showModal();
  return new Promise((resolve) =>
    element.addEventListener("close", () => {
      closed.abort();
      element.remove();
      // The control that opened it may have been drawn anew meanwhile.
      if (document.activeElement === document.body)
        document.querySelector("h1")?.focus({ preventScroll: true });
      resolve(element.returnValue === "done");
    }),
  );
}

/** A button that asks first. `question` is the dialog's title. */
export function confirmButton(text, question, consequence, submit, { danger = true, ...attributes } = {}) {
  return button(
    text,
    () => dialog({ title: question, body: h("p", consequence), action: text, submit, danger }),
    attributes,
  );
}

const RECORDINGS = "CSV or text, WAV, MAT, HDF5, NPY, Parquet, TDMS, LVM or UFF";

/** Takes files by drop, tap or keyboard. `zone.files` holds the last that it took. */
export function dropZone(text, { onFiles = () => {}, multiple = false, hint = RECORDINGS } = {}) {
  const chosen = h("small", hint);
  const take = (files) => {
    if (!files.length) return;
    zone.files = [...files].slice(0, multiple ? undefined : 1);
    if (!multiple)
      fill(chosen, files[0].name, files.length > 1 && ` (only the first of ${files.length} files)`);
    input.value = ""; // Or the same file, once mended, could not be chosen again.
    input.form?.clear();
    onFiles(zone.files);
  };
  const input = h("input", {
    type: "file",
    multiple,
    "aria-label": text,
    "data-fields": "file",
    onchange: () => take(input.files),
  });
  const listeners = {
    ondragover: () => zone.classList.add("over"),
    ondragleave: () => zone.classList.remove("over"),
    ondrop(event) {
      event.preventDefault();
      zone.classList.remove("over");
      take(event.dataTransfer.files);
    },
  };
  const zone = h("label.drop", listeners, input, h("strong", text), chosen);
  zone.files = [];
  return zone;
}
