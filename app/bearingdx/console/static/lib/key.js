// The API key. It is kept for this tab only.

import { h } from "./dom.js";
import { dialog, field } from "./forms.js";
import { refusal } from "./widgets.js";

const STORED_AS = "bearingdx.key";
const forget = document.getElementById("key");
let asking;

export const currentKey = () => sessionStorage.getItem(STORED_AS);

/** Whether a key was given. Calls that are refused together share one question. */
export function askForKey(message) {
  return (asking ??= dialog({
    title: "This service needs a key",
    body: [
      message && refusal({ message }),
      field("API key", "key", { type: "password", required: true, pattern: String.raw`\s*[!-~]+\s*` }),
      h("p.muted", "Whoever runs the service can make one. It is kept until you close this tab."),
    ],
    action: "Use this key",
    submit({ key }) {
      sessionStorage.setItem(STORED_AS, key);
      forget.hidden = false;
    },
  }).finally(() => (asking = null)));
}

/** Say whose key is in use, and why some controls are missing. */
export function showCaller({ name, scope }) {
  forget.title = name ? `The key “${name}” is in use.` : "";
  document.getElementById("scope").hidden = scope === "manage";
}

forget.hidden = !currentKey();
forget.addEventListener("click", () => {
  sessionStorage.removeItem(STORED_AS);
  location.reload();
});
