// One condition: its uploads, jobs, versions and reports.

import { all, forManagers, get, installed, remove } from "../lib/api.js";
import { h, path, region } from "../lib/dom.js";
import { bearing, number } from "../lib/format.js";
import { dialog } from "../lib/forms.js";
import { batchOf } from "../parts/batch.js";
import { editCondition } from "../parts/condition-form.js";
import { adaptCard, jobsCard, unfinished } from "../parts/jobs.js";
import { reportCard } from "../parts/report.js";
import { uploadsCard } from "../parts/uploads.js";
import { answering, versionsCard } from "../parts/versions.js";
import { goTo } from "../lib/visit.js";
import { button, card, columns, facts, heading, link, links, notice } from "../lib/widgets.js";

const JOBS_SHOWN = 10;
const UPLOADS_SHOWN = 10;

export async function conditionPage(visit, id) {
  const url = path`conditions/${id}`;
  const [first, { methods }] = await Promise.all([get(url), installed()]);
  visit.signal.throwIfAborted();
  let newest, reported;

  const openReport = async (job) => {
    reported = await get(path`jobs/${job}`);
    await visit.change({ report: job });
    report.tabIndex = -1;
    report.focus();
    report.scrollIntoView();
  };
  const summary = region(summaryCard);
  const adapt = adaptCard(first, methods, () => visit.change({ report: null }));
  const uploads = uploadsCard(visit, first, adapt.hold);
  const versions = region((condition, made) => versionsCard(condition, made, openReport));
  const jobs = region((ended, made) => ended.length > 0 && jobsCard(ended, made));
  const report = region((job) => job?.report && reportCard(job));

  async function load() {
    // The job is read first, so that one that has ended is never shown without its version.
    const recent = (await get("jobs", { condition: id, limit: JOBS_SHOWN })).items;
    const latest = unfinished(recent[0]) ? await get(path`jobs/${recent[0].id}`) : recent[0];
    const [condition, held, made] = await Promise.all([
      get(url),
      visit.page(`${url}/uploads`, UPLOADS_SHOWN),
      all(`${url}/versions`),
    ]);
    made.reverse();
    const wanted = [visit.view.report, ...recent.map((job) => job.id)].find((each) =>
      made.some(({ job }) => job === each),
    );
    if (wanted !== reported?.id) reported = wanted && (await get(path`jobs/${wanted}`));
    return { condition, held, made, recent, latest };
  }

  function show({ condition, held, made, recent, latest }) {
    newest = latest;
    summary.show(condition);
    uploads.show(condition, held);
    adapt.show(condition, latest, made);
    versions.show(condition, made);
    jobs.show(
      recent.filter((job) => !unfinished(job)),
      made,
    );
    report.show(reported);
  }

  await visit.keepShowing(load, show, () => (unfinished(newest) ? 1 : 15));
  return [
    heading(
      first.id,
      "Upload recordings of this operating point below, then adapt. They need no labels.",
      h("a.button", { href: path`#/diagnose/${id}` }, "Diagnose a file"),
      forManagers(button("Delete", () => askToDelete(url), { "aria-label": "Delete the condition" })),
    ),
    summary,
    columns(adapt, versions),
    uploads,
    report,
    jobs,
  ];
}

function summaryCard(condition) {
  return card(
    ["Settings", forManagers(button("Edit", () => editCondition(condition)))],
    facts({
      Source: condition.model ? link("models", condition.model) : "Faults simulated over the uploads",
      Bearing: bearing(condition.bearing),
      Speed: condition.rpm ? number(condition.rpm, "rpm") : "Found from the uploads",
      "Sample rate": condition.sample_rate_hz
        ? number(condition.sample_rate_hz, "Hz")
        : "Each recording's own",
      "Shortest signal": `${number(condition.points_needed)} points`,
      Answering: answering(condition),
      "Used by": links("assets", condition.assets),
    }),
  );
}

async function askToDelete(url) {
  const { id, assets } = await get(url);
  const inUse = assets.length > 0;
  return dialog({
    title: `Delete ${id}?`,
    body: [
      h("p", "Its uploads, versions and jobs go with it."),
      inUse &&
        notice(
          "warn",
          "It is used by ",
          links("assets", assets),
          ". It will be taken out of their settings.",
        ),
    ],
    action: "Delete",
    danger: true,
    async submit() {
      await remove(inUse ? `${url}?detach=true` : url);
      batchOf(id).discard();
      goTo("#/conditions", `${id} is deleted.`);
    },
  });
}
