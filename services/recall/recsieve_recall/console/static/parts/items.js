// How an item looks. An item is {item_id, fields}, and `shop.picture` names the field with its picture.

import { h } from "../dom.js";

const PICTURE_ADDRESS = /^(https?:\/\/|data:image\/)/i;
const MOST_DETAILS = 3;

export const titleOf = (item) => String(item.fields?.title ?? `Item ${item.item_id}`);

/** An initial, or the end of the id, stands in for a picture that is missing, or that doesn't load. */
export function picture(item, shop) {
  const hue = [...item.item_id].reduce((sum, letter) => (31 * sum + 47 * letter.codePointAt(0)) % 360, 0);
  const letters = item.fields?.title ? [...titleOf(item)].slice(0, 1) : [...item.item_id].slice(-3);
  const initial = h("span.picture", { ariaHidden: true, style: { "--hue": hue } }, letters.join(""));
  const [address] = [item.fields?.[shop.picture]].flat();
  if (!PICTURE_ADDRESS.test(address)) return initial;
  const image = h("img.picture", { alt: "", referrerPolicy: "no-referrer", loading: "lazy", src: address });
  image.onerror = () => image.replaceWith(initial);
  return image;
}

export function detailsOf(item, shop) {
  const details = Object.entries(item.fields ?? {})
    .filter(([name, value]) => value != null && value.length !== 0 && name !== "title" && name !== shop.picture)
    .map(([name, value]) =>
      typeof value === "string" || Array.isArray(value) ? [value].flat().join(", ") : `${name} ${value}`,
    );
  return details.slice(0, MOST_DETAILS).join(" · ");
}

export function itemRow(item, shop, note = detailsOf(item, shop), ...trailing) {
  const title = h("p.clipped", { title: `${titleOf(item)} (id ${item.item_id})` }, titleOf(item));
  return h("li.item", picture(item, shop), h("div", title, h("p.clipped.muted.small", note)), trailing);
}
