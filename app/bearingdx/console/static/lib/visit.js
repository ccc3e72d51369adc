// One stay on a page: what it shows of its lists, which the address holds, and keeping it up to date.

import { get, withQuery } from "./api.js";
import { fill } from "./dom.js";
import { time } from "./format.js";
import { notice, toast } from "./widgets.js";
import { inWords } from "./words.js";

const SETTLE_MS = 50;
const stale = document.getElementById("stale");

export class Visit {
  #left = new AbortController();
  #refresh = () => {};
  signal = this.#left.signal;

  /** `view` is the address's query: the search, the filters and the page of a list. Back finds it again. */
  constructor(address) {
    const [place, query] = address.split("?");
    this.place = place;
    this.view = Object.fromEntries(new URLSearchParams(query));
  }

  leave() {
    this.#left.abort();
    fill(stale);
  }

  /** Change the view and show it. An empty value is left out of the address. */
  change(changes) {
    this.#note(changes);
    return this.#refresh();
  }

  #note(changes) {
    this.view = Object.fromEntries(Object.entries({ ...this.view, ...changes }).filter(([, value]) => value));
    if (!this.signal.aborted)
      history.replaceState(history.state, "", withQuery(this.place || "#/", this.view));
  }

  /** The page of a list that the view asks for or, where the list has shrunk, its last. */
  async page(url, limit, query) {
    const offset = Math.max(0, parseInt(this.view.offset) || 0);
    const { items, total, ...more } = await get(url, { ...query, limit, offset });
    if (!offset || offset < total) return { items, total, limit, offset, ...more };
    this.#note({ offset: Math.max(0, limit * (Math.ceil(total / limit) - 1)) });
    return this.page(url, limit, query);
  }

  /**
   * Call `show(await load())` now, after every change, and every `seconds()` while the tab is in view.
   * Only the newest load is ever shown.
   */
  async keepShowing(load, show, seconds = () => 15) {
    const { signal } = this;
    let timer,
      shownAt,
      loads = 0;
    const refreshIn = (ms) => {
      clearTimeout(timer);
      timer = setTimeout(() => document.hidden || refresh(), ms);
    };

    async function refresh() {
      clearTimeout(timer);
      if (signal.aborted) return;
      const mine = ++loads;
      const current = () => mine === loads && !signal.aborted;
      try {
        const data = await load();
        if (!current()) return;
        show(data);
        shownAt = Date.now();
        fill(stale);
      } catch (error) {
        if (!shownAt) throw error;
        if (!current()) return;
        const since = `This page shows how things stood at ${time(shownAt)}. `;
        fill(stale, notice("warn", since, inWords(error.message)));
        if (error.status === 401) return; // The user has just declined to give a key.
      }
      refreshIn(1000 * seconds());
    }

    await refresh();
    this.#refresh = refresh;
    // A run of changes, such as a batch of uploads, needs only one load.
    addEventListener("changed", () => refreshIn(SETTLE_MS), { signal });
    document.addEventListener("visibilitychange", () => refreshIn(SETTLE_MS), { signal });
  }
}

/** Go to a page, with news of what led there. Leaving a page clears all earlier news. */
export function goTo(address, ...news) {
  history.pushState(null, "", address);
  dispatchEvent(new Event("hashchange"));
  if (news.length) toast(...news);
}
