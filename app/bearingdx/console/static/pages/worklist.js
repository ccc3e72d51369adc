// What to do, most urgent first. It is made to be printed.

import { all, download } from "../lib/api.js";
import { h, region } from "../lib/dom.js";
import { capital, count, growth, PARTS, time } from "../lib/format.js";
import { table } from "../lib/table.js";
import { badge, button, empty, heading, link, links, moment, severityBadge, withNote } from "../lib/widgets.js";
import { inWords } from "../lib/words.js";

const KINDS = { sensor: ["odd", "Sensor"], silence: ["warn", "Silent"] };

const CELLS = {
  Machine: ({ machine }) => machine && link("machines", machine),
  Point: ({ asset, description }) => withNote(link("assets", asset), description),
  Part: ({ part }) => part && h("span.whole", PARTS[part]),
  Severity: (task) =>
    withNote(
      task.kind in KINDS ? badge(...KINDS[task.kind]) : severityBadge(task),
      task.state === "acknowledged" && "Acknowledged",
    ),
  Since: ({ since }) => moment(since, time(since).slice(0, 10)),
  Trend: ({ trend, growth_db_per_day }) =>
    trend && withNote(capital(trend), trend !== "steady" && h("span.whole", growth(growth_db_per_day))),
  "What to do": ({ action, finding, echoes }) =>
    h(
      "div.task",
      h("strong", inWords(action)),
      finding && h("small", inWords(finding)),
      echoes.length > 0 && h("small", "Echoed at ", links("assets", echoes), "."),
    ),
};

export async function worklistPage(visit) {
  const about = h("span");
  const rows = region((tasks) =>
    tasks.length
      ? h("div.card.worklist", table(tasks, CELLS))
      : empty(
          "Nothing to do",
          h("p", "No asset shows damage, or a faulty or silent sensor."),
          h("p", "The Assets page shows those that are uncertain, overdue or not yet measured."),
        ),
  );
  function show(tasks) {
    about.textContent = `${count(tasks.length, "task")} as of ${time(Date.now())}, most urgent first.`;
    rows.show(tasks);
  }
  await visit.keepShowing(() => all("worklist"), show);
  const save = () =>
    download("worklist.csv", `worklist ${time(Date.now()).slice(0, 10)}.csv`, { inOwnZone: true });
  return [
    heading(
      "Work list",
      about,
      button("Export as CSV", save),
      button("Print", () => print(), { class: "primary" }),
    ),
    rows,
  ];
}
