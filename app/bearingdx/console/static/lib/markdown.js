// As much of Markdown as a model card needs. Anything else, links and HTML included, shows as it was written.

import { h } from "./dom.js";
import { list } from "./widgets.js";

function inline(text) {
  return text.split(/(`[^`]+`|\*\*[^*]+\*\*)/).map((piece, index) => {
    if (index % 2 === 0) return piece;
    return piece.startsWith("`") ? h("code", piece.slice(1, -1)) : h("strong", piece.slice(2, -2));
  });
}

function table(lines) {
  const [head, , ...rows] = lines.map((line) =>
    line
      .trim()
      .replace(/^\||\|$/g, "")
      .split("|"),
  );
  const row = (tag, cells) =>
    h(
      "tr",
      cells.map((cell) => h(tag, inline(cell.trim()))),
    );
  const named = head.some((cell) => cell.trim());
  return h(
    "div.scroll",
    h(
      "table",
      named && h("thead", row("th", head)),
      h(
        "tbody",
        rows.map((cells) => row("td", cells)),
      ),
    ),
  );
}

function block(text) {
  const lines = text.split("\n");
  if (/^#+ /.test(text)) return h("h3", inline(text.replace(/^#+ /, "")));
  if (lines.length > 2 && lines.every((line) => line.startsWith("|"))) return table(lines);
  if (/^[-*] /.test(text))
    return list(
      text
        .split(/^[-*] /m)
        .slice(1)
        .map(inline),
    );
  return h("p", inline(text));
}

export function markdown(text) {
  const parts = text.replaceAll("\r", "").split(/^```.*\n?/m);
  const blocks = (part) =>
    part
      .split(/\n{2,}|^(#+ .*)$/m)
      .map((each) => each?.trim())
      .filter(Boolean);
  return h(
    "div.prose",
    parts.map((part, index) => (index % 2 ? h("pre", part) : blocks(part).map(block))),
  );
}
