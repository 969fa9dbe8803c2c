// A part of the page that shows what the service answered, or why it didn't.

import { Refusal } from "../api.js";
import { fill, h } from "../dom.js";
import { notice, prose } from "./layout.js";

const RETRY_MS = 3000;

/**
 * Shows render(await load()). `refresh` does so again, and only the latest call counts.
 * With `every`, it refreshes that many milliseconds apart for as long as it is on the page.
 */
export function region(load, render, { every } = {}) {
  const element = h("div.region.stack", h("p.loading", "Loading…"));
  let latest = 0;

  async function refresh({ quietly } = {}) {
    const turn = ++latest;
    let pause = every;
    element.ariaBusy = !quietly;
    try {
      const answer = await load();
      if (turn !== latest) return;
      fill(element, render(answer));
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      if (turn !== latest) return;
      fill(element, failure(error, refresh));
      pause ??= error.status ? undefined : RETRY_MS;
    }
    element.ariaBusy = false;
    if (pause) setTimeout(poll, pause, turn, pause);
  }

  function poll(turn, pause) {
    if (turn !== latest || !element.isConnected) return;
    // Replacing a button would lose a click on it, or the focus that a dialog hands back.
    if (document.hidden || element.matches(":active") || document.querySelector("dialog[open]"))
      setTimeout(poll, pause, turn, pause);
    else refresh({ quietly: true });
  }

  refresh();
  return { element, refresh };
}

function failure(error, retry) {
  const title = error.status ? "The service refused" : "The service doesn't answer";
  const shown = notice(title, prose(error.message), h("button", { id: "retry", onclick: () => retry() }, "Try again"));
  shown.role = "alert";
  return shown;
}
