// The service names fields as programs know them. The console shows its messages in the forms' words.

import { h } from "./dom.js";

export const LABELS = {
  bearing: "Bearing",
  "bearing.contact_angle_deg": "Contact angle (°)",
  "bearing.element_diameter": "Ball or roller diameter",
  "bearing.elements": "Balls or rollers",
  "bearing.orders": "Fault orders",
  "bearing.orders.ball": "Ball (2 × BSF)",
  "bearing.orders.cage": "Cage (FTF)",
  "bearing.orders.inner": "Inner race (BPFI)",
  "bearing.orders.outer": "Outer race (BPFO)",
  "bearing.pitch_diameter": "Pitch diameter",
  channel: "Channel",
  condition: "Condition",
  conditions: "Conditions",
  description: "Description",
  found: "Finding",
  id: "Name",
  label: "Label",
  machine: "Machine",
  machine_class: "Machine class",
  measured_at: "Measured at",
  model: "Model",
  note: "Note",
  reset_baseline: "Learn the baseline anew",
  rpm: "Speed (rpm)",
  rpm_max: "Highest rpm",
  rpm_min: "Lowest rpm",
  sample_rate_hz: "Sample rate (Hz)",
  unit: "Unit",
};

const NAMED = new Map(
  Object.entries(LABELS).flatMap(([name, label]) => [
    [name, label],
    [name.replace(/^bearing\.(?=\w+_)/, ""), label],
  ]),
);
// Quotes hold users' own words. Code is in backticks, or is a name with a dot or an underscore.
const QUOTED = /“[^”]*”|(?<!\w)'[^']*'(?!\w)/;
const CODE = /`[^`]+`|(?<![^\s(])[a-z]+(?:[._][a-z]+)+(?=[.,:;)]?(?:\s|$))/;
const PIECES = new RegExp(`(${QUOTED.source}|${CODE.source})`);

/** A message as nodes, with each field called by its label. A refusal may begin with its `field`. */
export function inWords(message, field) {
  const begins = field && [" ", ":"].some((next) => message.startsWith(field + next));
  const text = begins ? `\`${field}\`${message.slice(field.length)}` : message;
  return text.split(PIECES).map((piece, index) => {
    if (index % 2 === 0 || /^[“']/.test(piece)) return piece;
    const name = piece.replaceAll("`", "");
    if (!NAMED.has(name)) return name === piece ? piece : h("code", name);
    // A name that is a plain word reads best as that word: "a bearing and an rpm".
    const isWord = !text.startsWith(piece) && NAMED.get(name).toLowerCase().includes(name);
    return isWord ? name : `“${NAMED.get(name)}”`;
  });
}
