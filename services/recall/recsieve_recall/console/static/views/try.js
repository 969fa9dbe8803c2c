// A visitor's history beside their list. A click adds the item to the request's `recent_items`.

import { get } from "../api.js";
import { fill, h } from "../dom.js";
import { ago, counted, percent, since } from "../format.js";
import { finder } from "../parts/finder.js";
import { detailsOf, itemRow, picture, titleOf } from "../parts/items.js";
import { badge, heading, noLists, notice, panel } from "../parts/layout.js";
import { region } from "../parts/region.js";
import { visit, visitForm } from "../parts/visit.js";
import { inShort, why, whyNot } from "./why.js";

const DAY = 86_400;

export default function tryIt(overview) {
  const top = heading("Try it", "See what anyone gets, and why. Nothing that you do here is stored.");
  return [top, noLists(overview) ?? playground(overview)];
}

function playground(overview) {
  const { model, shop } = overview;
  const form = visitForm(overview, () => [past.refresh(), changed()]);
  const recent = h("div.stack");
  let before = null; // the list that the next one is compared with

  const past = region(
    async () => {
      await form.ready();
      return visit.userId && get("v1/console/user", { user_id: visit.userId });
    },
    (profile) => history(profile, shop),
  );
  const list = region(
    async () => {
      await form.ready();
      return visit.ask(model, "recommend", { explain: true, fields: shop.fields });
    },
    (page) => {
      const places = before?.userId === visit.userId ? before.ids : null;
      before = { userId: visit.userId, ids: page.items.map((item) => item.item_id) };
      return cards(page, shop, places, look);
    },
  );

  function look(item) {
    visit.look(item);
    changed();
  }

  function forget(item) {
    visit.forget(item);
    changed();
  }

  function changed() {
    fill(recent, recentItems(shop, forget));
    list.refresh();
  }

  fill(recent, recentItems(shop, forget));
  const add = finder({ id: "add", label: "Add an item by title or id", shop, onpick: look });
  const ask = finder({
    id: "why-not",
    label: "Why not…? Find an item",
    shop,
    anyId: true,
    onpick: (item) => whyNot(item, overview),
  });
  const listHead = h(
    "div.heading",
    h("div", h("h2", "Recommended"), h("p.muted", "Click an item to view it, and the list follows.")),
    ask,
  );
  return [
    form.element,
    h(
      "div.beside",
      h("div.stack", panel("Just viewed, or in the cart", null, recent, add), panel("History", null, past.element)),
      h("section.panel", { ariaLabel: "Recommended" }, listHead, list.element),
    ),
  ];
}

function recentItems(shop, forget) {
  const remove = (item) =>
    h("button.quiet", { ariaLabel: `Remove ${titleOf(item)}`, onclick: () => forget(item) }, "✕");
  const rows = visit.recent.toReversed().map((item) => itemRow(item, shop, undefined, remove(item)));
  return rows.length ? h("ul.items", rows) : h("p.muted", "Nothing yet.");
}

function history(profile, shop) {
  if (!profile)
    return h("p.muted", "A guest has no history. Their list comes from what is popular, and what they view.");
  const facts = Object.entries(profile.attributes).map(([name, value]) => badge(`${name} ${value}`));
  return [
    h(
      "div.row.tight",
      badge(counted(profile.events, "event"), "good"),
      profile.friends > 0 && badge(counted(profile.friends, "friend")),
      facts,
    ),
    profile.degraded && h("p.problem", "The store is down, so events since training are missing."),
    !profile.events && h("p.muted", "The service knows of no events by this user. They get a full list all the same."),
    h(
      "ul.items.history",
      { tabIndex: 0, ariaLabel: "Latest events" },
      profile.history.map((step) => itemRow(step, shop, when(step))),
    ),
  ];
}

function when({ event, received, days_ago: days }) {
  if (received != null) return [event, since(received)].filter(Boolean).join(" · ");
  return days == null ? undefined : ago(days * DAY);
}

function cards(page, shop, places, look) {
  const made = page.items.map((item, place) =>
    h(
      "li.card",
      { style: { "--place": place } },
      h(
        "button.pick",
        {
          id: `pick-${place}`,
          ariaLabel: `View ${titleOf(item)}`,
          title: detailsOf(item, shop),
          onclick: () => look(item),
        },
        picture(item, shop),
        h("span.place", place + 1),
        places && movement(place, places.indexOf(item.item_id)),
        h("b", titleOf(item)),
      ),
      h("p.reason.muted.small", inShort(item)),
      h(
        "div.heading",
        h("span.small", { title: "The chance that the visitor takes it" }, percent(item.score)),
        h("button.quiet.small", { ariaLabel: `Why ${titleOf(item)}?`, onclick: () => why(item, shop) }, "Why?"),
      ),
    ),
  );
  return [
    page.degraded.length > 0 && h("p.problem", `This list was made without: ${page.degraded.join(", ")}.`),
    made.length ? h("ol.cards", made) : notice("Nothing may be shown", page.why_short),
    h(
      "p.muted.small",
      { role: "status" },
      `${counted(made.length, "item")} from model ${page.model}, ranked by ${page.ranker ?? "recall alone"}, outside any experiment.`,
    ),
  ];
}

function movement(place, earlier) {
  if (earlier < 0) return badge("new", "good");
  return earlier !== place && badge(earlier > place ? `↑ ${earlier - place}` : `↓ ${place - earlier}`);
}
