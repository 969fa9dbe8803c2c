// One visitor's list from two versions, or from two rankers.

import { fill, h } from "../dom.js";
import { percent } from "../format.js";
import { itemRow } from "../parts/items.js";
import { badge, labelled, panel, select } from "../parts/layout.js";
import { region } from "../parts/region.js";
import { visit, visitForm } from "../parts/visit.js";

export default function sideBySide(listing, overview) {
  const { shop } = overview;
  const choices = listing.models
    .filter((model) => model.items != null)
    .toReversed()
    .flatMap(({ version, rankers }) => rankers.map((ranker) => `${version} ${ranker}`));
  if (choices.length < 2) return panel("Side by side", "Upload another version, and compare its lists with these.");

  const serving = choices.find((choice) => choice.startsWith(listing.active));
  const other = choices.find((choice) => !choice.startsWith(listing.active)) ?? choices[1];
  const selects = [serving, other].map((choice) => select(choices, choice, compare));
  const form = visitForm({ ...overview, rankers: [] }, compare);
  // A version that isn't serving must be loaded first, so nothing is asked for unbidden.
  const lists = h("div", h("div.notice", h("button.primary", { onclick: compare }, "Compare their lists")));

  function compare() {
    fill(lists, region(load, render).element);
  }

  async function load() {
    await form.ready();
    const asked = selects.map((chosen) => chosen.value.split(" "));
    return Promise.all(
      asked.map(([version, ranker]) => visit.ask(version, "recommend", { ranker, fields: shop.fields })),
    );
  }

  function render(pages) {
    const [left, right] = pages.map((page) => page.items.map((item) => item.item_id));
    const row = (item, others) => {
      const place = others.indexOf(item.item_id) + 1;
      return itemRow(
        item,
        shop,
        `${percent(item.score)}${place ? ` · #${place} opposite` : ""}`,
        !place && badge("only here", "good"),
      );
    };
    const column = (page, others) =>
      h(
        "ol.items",
        { ariaLabel: `${page.model} ${page.ranker}` },
        page.items.map((item) => row(item, others)),
      );
    return [
      h("div.halves", column(pages[0], right), column(pages[1], left)),
      h(
        "p.muted",
        { role: "status" },
        `${left.filter((id) => right.includes(id)).length} of ${left.length} items are in both lists.`,
      ),
    ];
  }

  const sides = h("div.halves", labelled("On the left", selects[0]), labelled("On the right", selects[1]));
  return panel("Side by side", "The same visitor's list from two versions or rankers.", form.element, sides, lists);
}
