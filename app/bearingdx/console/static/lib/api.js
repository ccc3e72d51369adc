// Calls to the service. Paths are relative, so the console also works under a proxy's prefix.

import { h } from "./dom.js";
import { askForKey, currentKey, showCaller } from "./key.js";

const PATIENCE_S = 30;

/** A refusal, from the service's problem document. `status` is 0 where no answer came. */
export class Problem extends Error {
  constructor({ detail, status = 0, field }) {
    super(detail);
    Object.assign(this, { status, field });
  }
}

/** One request. It is an XMLHttpRequest because `fetch` does not tell when a body has been sent. */
function exchange(method, url, body, key, { signal, onSent } = {}) {
  const hasFile = body instanceof FormData || body instanceof Blob;
  const request = Object.assign(new XMLHttpRequest(), { responseType: "blob" });
  request.open(method, url);
  if (key) request.setRequestHeader("Authorization", `Bearer ${key}`);
  if (body && !hasFile) request.setRequestHeader("Content-Type", "application/json");
  return new Promise((resolve, reject) => {
    let timer;
    const giveUp = (error) => {
      reject(error);
      request.abort();
    };
    const unanswered = (detail) => giveUp(new Problem({ detail: `The service did not answer${detail}` }));
    const wait = () => {
      clearTimeout(timer);
      const doubt = method === "GET" ? "" : " It may still carry this out, so check before you try again.";
      // A call that the user can cancel, such as a large file's, may take any time.
      if (!signal) timer = setTimeout(unanswered, 1000 * PATIENCE_S, ` in ${PATIENCE_S} s.${doubt}`);
    };
    const orFile = hasFile ? " If it is, the file is too large or has changed on disk." : "";
    request.onerror = () => unanswered(`. Check that it is running.${orFile}`);
    request.onload = () => resolve(request);
    request.onprogress = request.upload.onprogress = wait;
    request.onloadend = () => clearTimeout(timer);
    request.upload.onload = onSent;
    signal?.throwIfAborted();
    signal?.addEventListener("abort", () => giveUp(signal.reason));
    wait();
    request.send(hasFile ? body : JSON.stringify(body));
  });
}

/** The answer's body. A call that may have changed something tells the page by a `changed` event. */
async function send(method, url, body, options) {
  for (;;) {
    const key = currentKey();
    const { status, response } = await exchange(method, url, body, key, options).finally(
      () => method !== "GET" && dispatchEvent(new Event("changed")),
    );
    if (status < 300) return response;
    const { detail, field } = await parse(response).catch(() => ({}));
    if (status === 401 && (key !== currentKey() || (await askForKey(key && detail)))) continue;
    throw new Problem({ status, field, detail: detail ?? unexplained(status) });
  }
}

const unexplained = (status) =>
  status === 413
    ? "The file is larger than the proxy in front of the service allows. Ask whoever runs it to raise the limit."
    : `The service or its proxy failed (HTTP ${status}). Try again in a moment.`;

async function parse(body) {
  try {
    return JSON.parse(await body.text());
  } catch {
    throw new Problem({ detail: "The answer did not come from bearingdx. Check the address and any proxy." });
  }
}

const given = (values) => Object.entries(values).filter(([, value]) => value !== null && value !== undefined);

export function withQuery(url, query) {
  const search = new URLSearchParams(given(query)).toString();
  return search ? `${url}?${search}` : url;
}

export const get = (url, query = {}) => send("GET", withQuery(url, query)).then(parse);
export const post = (url, body, options) => send("POST", url, body, options).then(parse);
export const patch = (url, body) => send("PATCH", url, body).then(parse);
export const remove = (url) => send("DELETE", url);

/** Every item of a list, however many pages it has. */
export async function all(url, query = {}) {
  const items = [];
  for (;;) {
    const page = await get(url, { ...query, limit: 1000, offset: items.length });
    items.push(...page.items);
    if (!page.items.length || items.length >= page.total) return items;
  }
}

export function chosen(file) {
  if (!file) throw new Problem({ detail: "First choose a file.", field: "file" });
  return file;
}

/** `options` are a `signal` that stops it, and `onSent`, which is called once the whole file has gone. */
export async function postFile(url, file, fields, options) {
  const form = new FormData();
  for (const [name, value] of given(fields)) {
    form.append(name, typeof value === "object" ? JSON.stringify(value) : value);
  }
  form.append("file", chosen(file));
  return post(url, form, options);
}

/** Save an answer as a file. A plain link would not carry the key. */
export async function download(url, name, { inOwnZone = false } = {}) {
  const zone = inOwnZone ? Intl.DateTimeFormat().resolvedOptions().timeZone : null;
  const href = URL.createObjectURL(await send("GET", withQuery(url, { zone })));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

let facts, caller;
export const installed = async () => (facts ??= await get("console/installed.json"));

/** Learn what the key in use may do. */
export async function identify() {
  if (caller?.key === currentKey()) return;
  caller = { ...(await get("whoami")), key: currentKey() };
  showCaller(caller);
}

/** The content, unless the key in use could not carry it out. */
export const forManagers = (...content) => caller.scope === "manage" && content;
