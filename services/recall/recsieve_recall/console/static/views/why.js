// Why an item is on the visitor's list, or isn't.

import { h } from "../dom.js";
import { percent, points } from "../format.js";
import { signedBar } from "../parts/bars.js";
import { dialog } from "../parts/dialog.js";
import { itemRow } from "../parts/items.js";
import { badge, prose } from "../parts/layout.js";
import { region } from "../parts/region.js";
import { visit } from "../parts/visit.js";

const CAUSES = {
  item: ({ title, value }) => `Because of ${title ?? (value == null ? "a deleted item" : `item ${value}`)}`,
  tag: ({ value }) => `Tagged ${value}`,
  friend: ({ value }) => `Their friend ${value} took it`,
  attribute: ({ value }) => `Popular with users of the same ${value}`,
  context: ({ value }) => `Popular for this ${value}`,
};
const PLAIN_ROUTES = { popular: "Popular with everyone", fresh: "New in the catalogue" };
const NOT_ROUTES = ["attribute", "bursts", "boost", "pin"];

/** In a few words: of the routes that brought the item, the one that raised its score most, and its strongest cause. */
export function inShort({ reasons, effects }) {
  const gain = ({ route }) => effects.find((effect) => effect.cause === route)?.change ?? 0;
  const [reason] = reasons.toSorted((a, b) => gain(b) - gain(a));
  const cause = reason?.because[0];
  return cause ? CAUSES[cause.kind](cause) : (PLAIN_ROUTES[reason?.route] ?? reason?.text);
}

export function why(item, shop) {
  dialog("Why this item?", h("ul", itemRow(item, shop)), explanation(item));
}

export function whyNot(item, { model, shop }) {
  const verdict = region(
    () => visit.ask(model, "why-not", { item_id: item.item_id }),
    (answer) => [h("p.verdict", prose(answer.text)), explanation(answer)],
  );
  dialog("Why not this item?", h("ul", itemRow(item, shop)), verdict.element);
}

function explanation({ score, reasons, effects }) {
  const largest = Math.max(...effects.map((effect) => Math.abs(effect.change)));
  const reason = ({ route, text }) => h("li", h("span", badge(route, "good")), h("span", text));
  const effect = ({ cause, change, text }) =>
    h(
      "li",
      h("span", NOT_ROUTES.includes(cause) ? text : `Evidence from ${cause}`),
      signedBar(change / largest),
      h("b", points(change)),
    );
  return [
    reasons.length > 0 && [h("h3", "What brought it"), h("ul.reasons", reasons.map(reason))],
    effects.length > 0 && [
      h(
        "div",
        h("h3", `What moved its score to ${percent(score)}`),
        h("p.muted.small", "In percentage points, against the score without each."),
      ),
      h("ul.effects", effects.map(effect)),
    ],
  ];
}
