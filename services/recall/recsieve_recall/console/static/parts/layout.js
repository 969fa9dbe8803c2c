// The blocks that every view is made of.

import { h } from "../dom.js";

export const heading = (title, about, ...controls) =>
  h("div.heading", h("div", h("h1", title), h("p.muted", about)), h("div.row", controls));

export const panel = (title, about, ...content) =>
  h("section.panel", { ariaLabel: title }, h("div", h("h2", title), about && h("p.muted", about)), content);

/** Stands in the place of something that is empty or has failed, and says what to do. */
export const notice = (title, advice, ...more) => h("div.notice", h("h2", title), h("p.muted", advice), more);

export const badge = (text, tone) => h(tone ? `span.badge.${tone}` : "span.badge", text);

/** The service's sentences put names in backticks. */
export const prose = (text) => text.split(/`([\w -]+)`/).map((part, place) => (place % 2 ? h("code", part) : part));

export const labelled = (text, control) => h("label", h("span", text), control);

/** `choices` are names, or [value, name] pairs. */
export function select(choices, value, onchange) {
  const options = choices.map((choice) => {
    const [key, name] = Array.isArray(choice) ? choice : [choice, choice];
    return h("option", { value: key, selected: key === value }, name);
  });
  return h("select", { onchange: (event) => onchange?.(event.target.value) }, options);
}

/** The first cell of each row names it. */
export function table(columns, rows) {
  const head = h(
    "tr",
    columns.map((name) => h("th", { scope: "col" }, name)),
  );
  const body = rows.map(([name, ...cells]) =>
    h(
      "tr",
      h("th", { scope: "row" }, name),
      cells.map((cell) => h("td", cell)),
    ),
  );
  return h("div.scrolls", h("table", h("thead", head), h("tbody", body)));
}

/** Why there are no lists to show, if there are none. */
export function noLists({ model, shop }) {
  const link = h("a", { href: "#view=models" }, "Go to Models");
  if (!model) return notice("No model is active", prose("Train one with `recsieve train`, and then upload it."), link);
  if (!shop) return notice("This is a click model", "It scores rows at /v1/predict, and gives no lists.", link);
  return null;
}
