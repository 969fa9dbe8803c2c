// The visitor being tried, whom the views share. They exist only in requests: the console sends no events.

import { get, post } from "../api.js";
import { h } from "../dom.js";
import { labelled, select } from "./layout.js";

const LIST_LENGTH = 12;

const naturally = new Intl.Collator("en", { numeric: true }).compare;

export const visit = {
  userId: undefined, // null is a guest; until someone is chosen, a user is drawn
  recent: [], // items, oldest first
  context: {},
  scenario: "",
  ranker: "",

  become(userId) {
    if (userId !== this.userId) Object.assign(this, { userId, recent: [] });
  },

  async draw() {
    const { user_ids: drawn } = await get("v1/users/sample", { n: 20 });
    this.become(drawn.find((id) => id !== this.userId) ?? drawn[0] ?? null);
  },

  look(item) {
    this.forget(item);
    this.recent.push(item);
  },

  forget(item) {
    this.recent = this.recent.filter((other) => other.item_id !== item.item_id);
  },

  /** A request that names its version is outside any experiment, and isn't counted as traffic. */
  ask(version, endpoint, more) {
    return post(`v1/models/${version}/${endpoint}`, {
      user_id: this.userId,
      recent_items: this.recent.map((item) => item.item_id),
      context: Object.fromEntries(Object.entries(this.context).filter(([, value]) => value)),
      scenario: this.scenario || null,
      ranker: this.ranker || null,
      n: LIST_LENGTH,
      ...more,
    });
  },
};

/** The form that chooses the visitor. `ready` must be awaited before the first request. */
export function visitForm({ rankers, scenarios, shop }, onchange) {
  if (!rankers.includes(visit.ranker)) visit.ranker = "";
  const input = h("input", { placeholder: "Guest", value: visit.userId ?? "", size: 12, autocomplete: "off" });

  function choose(userId) {
    visit.become(userId);
    input.value = userId ?? "";
    const address = new URLSearchParams(location.hash.slice(1));
    address.set("user", input.value);
    history.replaceState(null, "", `#${address}`);
    onchange();
  }

  function submit(event) {
    event.preventDefault();
    choose(input.value || null);
  }

  function option(label, names, holder, key, unset) {
    const change = (value) => {
      holder[key] = value;
      onchange();
    };
    return labelled(label, select([["", unset], ...names.toSorted(naturally)], holder[key], change));
  }

  const element = h(
    "form.toolbar",
    { onsubmit: submit, ariaLabel: "Visitor" },
    h(
      "div.row",
      labelled("User id", input),
      h("button.primary", "Show"),
      // If drawing fails, so does the list that follows, and it says why.
      h("button", { type: "button", onclick: () => visit.draw().then(() => choose(visit.userId), onchange) }, "Random"),
      h("button", { type: "button", onclick: () => choose(null) }, "Guest"),
    ),
    h(
      "div.row",
      Object.entries(shop.context).map(([name, values]) => option(name, values, visit.context, name, "Not given")),
      scenarios.length > 0 && option("Scenario", scenarios, visit, "scenario", "None"),
      rankers.length > 1 && option("Ranker", rankers, visit, "ranker", "Default"),
    ),
  );

  let drawing;
  async function ready() {
    if (visit.userId !== undefined) return;
    await (drawing ??= visit.draw().finally(() => (drawing = null)));
    input.value = visit.userId ?? "";
  }

  return { element, ready };
}
