// Figures as lengths. Each is shown beside its figure, so a screen reader needs none of them.

import { h } from "../dom.js";

const placed = (from, to) => ({ left: `${100 * from}%`, width: `${100 * (to - from)}%` });

/** From 0 to a share of the full width. */
export const bar = (share, tone = "accent") =>
  h("span.bar", { ariaHidden: true }, h(`i.${tone}`, { style: placed(0, share || 0) }));

/** To the left or right of the middle, for a share from -1 to 1. */
export function signedBar(share) {
  const ends = [0.5, 0.5 + share / 2].sort((a, b) => a - b);
  return h("span.bar.centred", { ariaHidden: true }, h(share < 0 ? "i.bad" : "i.accent", { style: placed(...ends) }));
}

/** An estimate and its interval, on a scale from 0 to `most`. */
export function interval({ value, low, high }, most, tone) {
  const at = (number) => number / (most || 1);
  const dot = h(`b.${tone}`, { style: { left: `${100 * at(value)}%` } });
  return h("span.bar.interval", { ariaHidden: true }, h(`i.${tone}`, { style: placed(at(low), at(high)) }), dot);
}
