// A box that finds items by title or id. The arrow keys move through the matches, and Enter picks one.

import { get } from "../api.js";
import { fill, h } from "../dom.js";
import { itemRow } from "./items.js";

const TYPING_PAUSE_MS = 150;

/** With `anyId`, text that matches nothing can be picked as an id. */
export function finder({ id, label, shop, onpick, anyId = false }) {
  const list = h("ul.matches", { id: `${id}-matches`, role: "listbox", ariaLabel: label, hidden: true });
  const input = h("input", {
    id,
    type: "search",
    role: "combobox",
    ariaLabel: label,
    placeholder: label,
    maxLength: 256,
  });
  let matches = [],
    chosen = 0,
    searching = false,
    timer;

  async function search() {
    const text = input.value;
    if (!text.trim()) return show([]);
    if (searching) return; // one at a time, since a large catalogue takes a while to read
    searching = true;
    const found = await get("v1/console/items", { text }).catch((error) => ({ items: [], problem: error.message }));
    searching = false;
    if (text !== input.value) return search();
    if (document.activeElement !== input) return;
    if (anyId && !found.items.length && !found.problem) found.items.push({ item_id: text });
    show(found.items, found.problem ?? "No item has that id, or those words in its title.");
  }

  function show(items, otherwise) {
    matches = items;
    const options = items.map((item, place) =>
      Object.assign(itemRow(item, shop), { id: `${id}-${place}`, role: "option", onclick: () => pick(item) }),
    );
    fill(list, options.length ? options : otherwise && h("li.muted", otherwise));
    list.hidden = !list.children.length;
    input.ariaExpanded = !list.hidden;
    move(0);
  }

  function move(place) {
    chosen = matches.length && (place + matches.length) % matches.length;
    matches.forEach((_, other) => (list.children[other].ariaSelected = other === chosen));
    input.setAttribute("aria-activedescendant", matches.length ? `${id}-${chosen}` : "");
  }

  function pick(item) {
    input.value = "";
    show([]);
    onpick(item);
  }

  const keys = {
    ArrowDown: () => move(chosen + 1),
    ArrowUp: () => move(chosen - 1),
    Enter: () => matches.length && pick(matches[chosen]),
    Escape: () => show([]),
  };
  input.onkeydown = (event) => {
    if (!(event.key in keys)) return;
    event.preventDefault();
    keys[event.key]();
  };
  input.oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(search, TYPING_PAUSE_MS);
  };
  input.onblur = () => show([]);
  list.onmousedown = (event) => event.preventDefault(); // or the box would lose the focus before the click
  input.autocomplete = "off";
  input.setAttribute("aria-controls", list.id);
  show([]);
  return h("div.finder", input, list);
}
