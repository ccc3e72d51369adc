// Starting a job, following it, and the jobs that have ended.

import { forManagers, post } from "../lib/api.js";
import { h, path, region } from "../lib/dom.js";
import { capital, number, percent } from "../lib/format.js";
import { checkbox, form, select } from "../lib/forms.js";
import { table } from "../lib/table.js";
import { actions, badge, button, card, moment, notice, toneOf, why } from "../lib/widgets.js";
import { inWords } from "../lib/words.js";
import { standing } from "./versions.js";

export const unfinished = (job) => job?.state === "queued" || job?.state === "running";

/** A tone, a word and a sentence. What a job said of its version may no longer hold, so that is not repeated. */
function outcome(job, versions) {
  if (job.version === null)
    return [toneOf(job.state), capital(job.state), job.message ?? "It left no version."];
  const [tone, word, rest] = standing(versions.find(({ version }) => version === job.version));
  return [tone, word, `Version ${job.version} ${rest}.`];
}

/** `card.show(condition, job, versions)` draws the newest job. `card.hold(true)` keeps a new one from starting. */
export function adaptCard({ id }, methods, onStart) {
  let newest, shown;
  const adapt = h("button.primary", "Adapt");
  const held = h("small", { hidden: true }, "Files are still on their way.");
  const method = select(
    "Method",
    "method",
    methods.map(({ name }) => name),
    {
      hint: methods[0].summary,
      onchange: ({ target }) => (method.lastChild.textContent = methods[target.selectedIndex].summary),
    },
  );
  const start = form(
    (values) => post(path`conditions/${id}/adapt`, values).then(onStart),
    method,
    checkbox("Activate the result, unless it looks worse than what answers now", "activate", true),
    actions(adapt, held),
  );
  const [bar, stage] = [h("progress", { "aria-label": "Progress" }), h("p.muted")];
  const cancel = button("Cancel the job", () => post(path`jobs/${newest.id}/cancel`));
  const running = h("div.region", bar, h("div.spread", stage, forManagers(cancel)));
  const news = region(
    (tone, word, text) =>
      text && notice(tone, newest.version === null && h("strong", `${word}. `), inWords(text)),
  );
  news.ariaLive = "polite";

  function show(condition, job, versions) {
    // A refusal, such as of too few uploads, may not hold once the condition has changed.
    if (shown !== JSON.stringify(condition)) start.clear();
    [newest, shown] = [job, JSON.stringify(condition)];
    const [busy, focused] = [unfinished(job), document.activeElement];
    [start.hidden, running.hidden] = [busy, !busy];
    if (focused === (busy ? adapt : cancel)) (busy ? cancel : adapt).focus({ preventScroll: true });
    if (busy) {
      bar.value = job.progress;
      stage.textContent = `${percent(job.progress)} · ${capital(job.stage || job.state)}`;
    }
    // A job that has made its version and is switching over has a message too, but waits for nothing.
    if (busy) news.show("warn", "Waiting", job.version === null && job.message);
    else news.show(...(job ? outcome(job, versions) : []));
  }
  const hold = (on) => ([adapt.disabled, held.hidden] = [on, !on]);
  const offer = forManagers(start) || h("p.muted", "Starting a job needs a key with the scope “manage”.");
  return Object.assign(card("Adapt", offer, running, news), { show, hold });
}

export function jobsCard(jobs, versions) {
  const cells = {
    Requested: (job) => moment(job.created_at),
    Method: (job) => job.method,
    Took: (job) =>
      h(
        "span.whole",
        number(job.started_at && (new Date(job.finished_at) - new Date(job.started_at)) / 1000, "s"),
      ),
    Result: (job) => badge(...outcome(job, versions)),
    Details: (job) => why(outcome(job, versions)[2]),
  };
  return card("Recent jobs", table(jobs, cells));
}
