// A condition's versions, and which of them answers.

import { forManagers, post, remove } from "../lib/api.js";
import { h, path } from "../lib/dom.js";
import { capital } from "../lib/format.js";
import { confirmButton } from "../lib/forms.js";
import { table } from "../lib/table.js";
import { actions, badge, button, card, moment, named, toast, withNote } from "../lib/widgets.js";

/** What answers for a condition under one of its versions, or under none. */
const answerer = ({ model }, version) =>
  version !== null ? `version ${version}` : model ? "the model itself" : "the evidence alone";

export const answering = (condition) =>
  badge(
    condition.active_version === null ? "idle" : "good",
    capital(answerer(condition, condition.active_version)),
  );

/** A tone, a word and the end of a sentence for what has become of a version. One that is gone is undefined. */
export function standing(version) {
  if (!version) return ["idle", "Deleted", "has been deleted"];
  if (version.active) return ["good", "Active", "is active"];
  if (!version.gate_passed)
    return [
      "warn",
      "Held back",
      "was held back: it looks worse than what was answering. Its report says why",
    ];
  return ["idle", "Kept", "is kept, but is not in use"];
}

export function versionsCard(condition, versions, openReport) {
  const url = path`conditions/${condition.id}`;
  const change = async (call, body) => {
    const { active_version } = await post(`${url}/${call}`, body);
    toast(`${capital(answerer(condition, active_version))} now answers.`);
  };
  const controls = ({ version, active, gate_passed, job }) => {
    const of = (verb) => named(`${verb} version ${version}`);
    const activate = () => change(`versions/${version}/activate`);
    const warning = "Its job found it worse than the version in use. The report says why.";
    const deleteIt = () => remove(`${url}/versions/${version}`);
    return actions(
      button("Report", () => openReport(job), of("Report of")),
      !active &&
        forManagers(
          gate_passed
            ? button("Activate", activate, of("Activate"))
            : confirmButton("Activate", `Activate version ${version}?`, warning, activate, of("Activate")),
          confirmButton(
            "Delete",
            `Delete version ${version}?`,
            "It cannot be brought back.",
            deleteIt,
            of("Delete"),
          ),
        ),
    );
  };
  const cells = {
    Version: (each) => withNote(h("strong", `${each.version} · ${each.method}`), moment(each.created_at)),
    State: (each) =>
      withNote(badge(...standing(each)), each.active && !each.gate_passed && "It failed its checks."),
    "": controls,
  };
  const { active_version: from_version, rollback_to } = condition;
  const rollBack = confirmButton(
    "Roll back",
    `Roll back to ${answerer(condition, rollback_to)}?`,
    `Version ${from_version} stops answering. It is kept, and can be activated again.`,
    () => change("rollback", { from_version }),
  );
  return card(
    ["Versions", from_version !== null && forManagers(rollBack)],
    versions.length
      ? table(versions, cells)
      : h("p.muted", `None yet. Until a job makes one, ${answerer(condition, null)} answers.`),
  );
}
