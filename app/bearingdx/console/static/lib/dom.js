// Pages are built from nodes and never parsed from strings, so users' text stays text.

const present = (child) => child !== null && child !== undefined && child !== false && child !== "";
const nodes = (children) => children.flat(Infinity).filter(present);

/** An element, such as h("p.muted", { title: "..." }, "text"). The attributes may be left out. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (present(value)) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...nodes(children));
  return element;
}

/** Replace an element's children. The keyboard's focus stays on the same control, or else near it. */
export function fill(element, ...children) {
  const identity = (control) => `${control.ariaLabel} ${control.href} ${control.textContent}`;
  const focused = element.contains(document.activeElement) && identity(document.activeElement);
  element.replaceChildren(...nodes(children));
  if (!focused) return;
  const same = [...element.querySelectorAll("a, button, select, summary")].find(
    (each) => identity(each) === focused,
  );
  same?.focus({ preventScroll: true });
  if (document.activeElement === same) return;
  element.tabIndex = -1;
  element.focus({ preventScroll: true });
}

/** A part of a page that `show(...data)` draws anew, but only if the data have changed. */
export function region(draw) {
  const element = h("div.region");
  let shown;
  element.show = (...data) => {
    const wanted = JSON.stringify(data);
    if (wanted !== shown) fill(element, draw(...data));
    shown = wanted;
  };
  return element;
}

/** A template tag that encodes each value as one piece of a path: path`assets/${id}`. */
export const path = (parts, ...values) => String.raw({ raw: parts }, ...values.map(encodeURIComponent));
