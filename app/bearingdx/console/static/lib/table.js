// Tables that fit any screen, and their pages.

import { h } from "./dom.js";
import { number } from "./format.js";
import { button } from "./widgets.js";

/** Where its columns do not fit side by side, each row becomes a block of named values. */
class FittingTable extends HTMLElement {
  #fit = () => {
    this.classList.remove("stacked");
    this.classList.toggle("stacked", this.scrollWidth > this.clientWidth);
  };

  connectedCallback() {
    this.#fit();
    addEventListener("resize", this.#fit);
  }

  disconnectedCallback() {
    removeEventListener("resize", this.#fit);
  }
}
customElements.define("dx-table", FittingTable);

/** `cells` maps each column's name to a function of a row. A column with nothing in it is left out. */
export function table(rows, cells) {
  const columns = Object.entries(cells)
    .map(([name, cell]) => [name, rows.map((row) => h("td", { "data-name": name }, cell(row)))])
    .filter(([, column]) => column.some((each) => each.textContent));
  const head = columns.map(([name]) => h("th", { scope: "col" }, name));
  const body = rows.map((_, index) => columns.map(([, column]) => column[index]));
  const line = (content) => h("tr", content);
  return h("dx-table", h("table", h("thead", line(head)), h("tbody", body.map(line))));
}

/** The controls of a page that `visit.page` gave. */
export function pager(visit, { offset, limit, total }) {
  if (!offset && total <= limit) return null;
  const turn = (text, to, disabled) => button(text, () => visit.change({ offset: to }), { disabled });
  return h(
    "div.actions.pager",
    h(
      "span.muted",
      `${number(offset + 1)} to ${number(Math.min(offset + limit, total))} of ${number(total)}`,
    ),
    turn("Previous", Math.max(0, offset - limit), !offset),
    turn("Next", offset + limit, offset + limit >= total),
  );
}
