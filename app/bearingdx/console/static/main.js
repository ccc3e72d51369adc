// Shows the page that the address names, as #/SECTION/NAME?VIEW.

import { identify } from "./lib/api.js";
import { fill, h } from "./lib/dom.js";
import { alertsPage } from "./pages/alerts.js";
import { assetPage } from "./pages/asset.js";
import { assetsPage } from "./pages/assets.js";
import { bearingsPage } from "./pages/bearings.js";
import { conditionPage } from "./pages/condition.js";
import { conditionsPage } from "./pages/conditions.js";
import { diagnosePage } from "./pages/diagnose.js";
import { machinePage, machinesPage } from "./pages/machines.js";
import { measurementPage } from "./pages/measurement.js";
import { modelPage, modelsPage } from "./pages/models.js";
import { worklistPage } from "./pages/worklist.js";
import { Visit } from "./lib/visit.js";
import { actions, button, clearToast, heading, refusal } from "./lib/widgets.js";

/** By the number of names in the address. A page takes its `Visit` and those names, and gives its nodes. */
const PAGES = new Map([
  ["assets", [assetsPage, assetPage, measurementPage]],
  ["machines", [machinesPage, machinePage]],
  ["worklist", [worklistPage]],
  ["alerts", [alertsPage]],
  ["diagnose", [diagnosePage, diagnosePage]],
  ["conditions", [conditionsPage, conditionPage]],
  ["models", [modelsPage, modelPage]],
  ["bearings", [bearingsPage]],
]);

const NO_SUCH_PAGE = { status: 404, message: "The console has no such page." };

const main = document.querySelector("main");
/** How far each entry of the browser's history was scrolled when it was left. */
const scrolls = new Map();
let visit, entry;

async function build(visit, section, names) {
  try {
    const page = PAGES.get(section)?.[names.length];
    if (!page) return failure(NO_SUCH_PAGE);
    await identify();
    return await page(visit, ...names.map(decodeURIComponent));
  } catch (error) {
    return failure(error instanceof URIError ? NO_SUCH_PAGE : error, section);
  }
}

function failure(error, section = "assets") {
  const title = { 401: "A key is needed", 403: "Not allowed", 404: "Not found" }[error.status];
  const next =
    error.status === 404
      ? h("a", { href: `#/${section}` }, `Go to ${section}`)
      : button(error.status === 401 ? "Enter a key" : "Try again", show, { class: "primary" });
  return [heading(title ?? "This page could not be shown"), refusal(error), actions(next)];
}

async function show() {
  const first = !visit;
  visit?.leave();
  scrolls.set(entry, scrollY);
  history.replaceState((entry = history.state ?? Math.random()), "");
  const { signal, place } = (visit = new Visit(location.hash));
  const [section = "assets", ...names] = place.split("/").slice(1).filter(Boolean);
  for (const tab of document.querySelectorAll("nav a"))
    tab.ariaCurrent = tab.hash === `#/${section}` ? "page" : null;
  for (const open of document.querySelectorAll("dialog")) open.close();
  clearToast();
  fill(main, h("p.loading", "Loading…"));
  const content = await build(visit, section, names);
  if (signal.aborted) return;
  fill(main, content);
  document.title = `${main.querySelector("h1").textContent} · bearingdx`;
  if (!first) main.querySelector("h1").focus({ preventScroll: true });
  scrollTo(0, scrolls.get(entry) ?? 0);
}

history.scrollRestoration = "manual";
document.getElementById("skip").addEventListener("click", () => main.querySelector("h1")?.focus());
addEventListener("hashchange", show);
// A file that misses its drop zone would otherwise replace the console.
for (const kind of ["dragover", "drop"]) {
  addEventListener(kind, (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
}
show();
