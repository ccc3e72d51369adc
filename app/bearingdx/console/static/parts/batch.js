// Files on their way to a condition. They go on when its page is left, and what became of them waits there.

import { postFile } from "../lib/api.js";
import { fill, h, path } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { actions, button, link, list, notice, toast } from "../lib/widgets.js";
import { inWords } from "../lib/words.js";

/** Refusals that would meet every other file too. */
const FOR_ALL = [401, 403, 404];
const strip = document.getElementById("sending");
const batches = new Map();

export function batchOf(condition) {
  if (!batches.has(condition)) batches.set(condition, new Batch(condition));
  return batches.get(condition);
}

/** Each of its lists holds { file, fields }. */
class Batch {
  #waiting = [];
  #refused = [];
  #taken = [];
  #stop = new AbortController();
  /** What draws it on the condition's page, while that is open. */
  #watcher;

  constructor(condition) {
    this.condition = condition;
  }

  get busy() {
    return this.#waiting.length > 0;
  }

  /** Whether leaving the console would lose files, or news of them that no one has seen. */
  get unsettled() {
    return this.busy || (!this.#watcher && this.#news.length > 0);
  }

  get progress() {
    const [next, ...rest] = this.#waiting;
    const more = rest.length ? `, then ${count(rest.length, "more file")}` : "";
    return next && `Sending ${next.file.name}${asLabel(next.fields.label)}${more}.`;
  }

  /** Call `watcher` at each change until `signal` aborts. */
  watch(watcher, signal) {
    this.#watcher = watcher;
    this.#changed();
    signal.addEventListener("abort", () => {
      this.#watcher = null;
      this.forgetTaken();
    });
  }

  async add(items) {
    const idle = !this.busy;
    // A refusal that has been shown is answered by a mended file of the same name.
    const answers = ({ file }) =>
      items.some((item) => (idle ? item.file.name === file.name : item.file === file));
    this.#refused = this.#refused.filter((each) => !answers(each));
    this.#waiting.push(...items);
    if (!idle) return this.#changed();
    [this.#taken, this.#stop] = [[], new AbortController()];
    while (this.busy) await this.#sendNext();
    if (!this.#watcher && this.#summary) toast(`${this.condition}: ${this.#summary}`);
    this.#changed();
  }

  stop() {
    this.#stop.abort();
  }

  /** For a condition that is gone. */
  discard() {
    batches.delete(this.condition);
    this.stop();
  }

  /** What was said of the files that arrived holds only until the uploads change. */
  forgetTaken() {
    if (!this.busy) this.#taken = [];
    this.#changed();
  }

  async #sendNext() {
    const [{ file, fields }] = this.#waiting;
    const { signal } = this.#stop;
    this.#changed();
    try {
      const upload = await postFile(path`conditions/${this.condition}/uploads`, file, fields, { signal });
      this.#taken.push({ ...this.#waiting.shift(), upload });
    } catch (error) {
      const lost = this.#waiting.splice(0, signal.aborted || FOR_ALL.includes(error.status) ? Infinity : 1);
      const { message, field } = signal.aborted ? { message: "Stopped before an answer came." } : error;
      this.#refused.push(...lost.map((item) => ({ ...item, message, field })));
    }
  }

  #changed() {
    this.#watcher?.();
    const elsewhere = [...batches.values()].filter((each) => !each.#watcher && each.unsettled);
    const line = (each) =>
      notice(
        each.#refused.length ? "warn" : "info",
        link("conditions", each.condition),
        ": ",
        each.#news.join(" "),
      );
    fill(strip, elsewhere.map(line));
  }

  get #repeats() {
    return this.#taken.filter(({ upload }) => upload.repeated);
  }

  get #news() {
    const tally = (items, what) => items.length > 0 && `${count(items.length, "file")} ${what}.`;
    return [
      this.progress,
      tally(this.#refused, "not uploaded"),
      tally(this.#repeats, "uploaded before"),
    ].filter(Boolean);
  }

  get #summary() {
    const fresh = this.#taken.filter(({ upload }) => !upload.repeated);
    const byLabel = [...Map.groupBy(fresh, ({ upload }) => upload.label)];
    return byLabel
      .map(([label, items]) => `${count(items.length, "file")} uploaded${asLabel(label)}.`)
      .join(" ");
  }

  /** What became of the files. `mend(fields)` gives a refused one's fields for its next try. */
  outcome(mend) {
    const repeats = this.#repeats.map(({ file, upload }) => [h("strong", file.name), ": ", labelOf(upload)]);
    const causes = [...Map.groupBy(this.#refused, ({ message }) => message)].map(([message, items]) => [
      h("strong", items.map(({ file }) => file.name).join(", ")),
      ": ",
      inWords(message, items[0].field),
    ]);
    const again = () =>
      void this.add(this.#refused.map(({ file, fields }) => ({ file, fields: mend(fields) })));
    const dismiss = () => {
      this.#refused = [];
      this.#changed();
    };
    const controls = actions(button("Send these again", again), button("Dismiss", dismiss));
    return [
      this.#summary && notice("good", this.#summary),
      repeats.length > 0 && notice("warn", "Uploaded before, so not stored again:", list(repeats)),
      causes.length > 0 && notice("bad", "Not uploaded:", list(causes), controls),
    ];
  }
}

const asLabel = (label) => (label ? ` as ${label}` : "");

function labelOf({ label, replaced_label }) {
  if (replaced_label) return `its label was ${replaced_label}, and is now ${label}.`;
  return label ? `its label is ${label}.` : "it has no label.";
}

addEventListener("beforeunload", (event) => {
  if ([...batches.values()].some((each) => each.unsettled)) event.preventDefault();
});
