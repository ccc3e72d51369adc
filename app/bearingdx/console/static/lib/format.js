// Values in words. What is missing is a dash.

const NONE = "–";
const orNone =
  (format) =>
  (value, ...more) =>
    value === null || value === undefined ? NONE : format(value, ...more);

export const number = orNone((value, unit) => {
  const size = Math.abs(value);
  const digits = size >= 1000 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 };
  const text =
    size && (size < 1e-5 || size >= 1e12) ? value.toExponential(2) : value.toLocaleString("en", digits);
  return unit ? `${text} ${unit}` : text;
});

/** Only certainty is shown as 100%. */
export const percent = orNone((share) =>
  share > 0.99 && share < 1 ? `${Math.min(99.9, 100 * share).toFixed(1)}%` : `${(100 * share).toFixed(0)}%`,
);
export const hertz = (hz) => `${hz.toFixed(hz < 10 ? 2 : 1)} Hz`;
export const growth = (dbPerDay) =>
  `${dbPerDay.toLocaleString("en", { signDisplay: "exceptZero", maximumFractionDigits: 2 })} dB a day`;
export const count = (many, noun) => `${number(many)} ${noun}${many === 1 ? "" : "s"}`;
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1).replaceAll("_", " ");

/** The browser's own time, as 2027-01-31 14:05:09. */
export function localTime(moment) {
  const date = new Date(moment);
  return new Date(date - 60_000 * date.getTimezoneOffset()).toISOString().slice(0, 19).replace("T", " ");
}
export const time = orNone((moment) => localTime(moment).slice(0, 16));

/** How long ago, in the largest unit of which at least two have passed. */
export function age(moment) {
  const minutes = Math.max(0, Date.now() - new Date(moment)) / 60_000;
  const [unit, length] = minutes >= 2880 ? ["day", 1440] : minutes >= 120 ? ["hour", 60] : ["minute", 1];
  return minutes < 1 ? "under a minute" : count(Math.floor(minutes / length), unit);
}

export const PARTS = { inner: "Inner race", outer: "Outer race", ball: "Ball", cage: "Cage" };

export const MACHINE_CLASSES = {
  "group1-rigid": "Group 1, rigid",
  "group1-flexible": "Group 1, flexible",
  "group2-rigid": "Group 2, rigid",
  "group2-flexible": "Group 2, flexible",
};

export function verdict({ status, part }) {
  if (!status) return "No measurements";
  return status === "fault" && part ? `${PARTS[part]} fault` : capital(status);
}

export function bearing(given) {
  if (!given || typeof given === "string") return given;
  if (Array.isArray(given)) return given.map(bearing).join("; ");
  if (given.name) return given.name;
  if (!given.orders) return `${given.elements} × ${given.element_diameter} on ${given.pitch_diameter}`;
  const orders = Object.entries(given.orders).filter(([, order]) => order);
  return orders.map(([part, order]) => `${part} ${order}×`).join(", ");
}
