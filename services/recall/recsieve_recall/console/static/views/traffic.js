// Requests, latency, click rate and degraded answers, over all workers.

import { get } from "../api.js";
import { fill, h } from "../dom.js";
import { count, figure, ms, percent, sum } from "../format.js";
import { heading, labelled, notice, select } from "../parts/layout.js";
import { plot } from "../parts/plot.js";
import { region } from "../parts/region.js";

const SPANS = [
  ["5m", "Last 5 minutes"],
  ["1h", "Last hour"],
  ["24h", "Last 24 hours"],
];
const TONES = ["warn", "bad", "second"];
const POLL_MS = 2500;
const SMOOTHED = 8; // stretches in each point of the click rate, since a click comes some time after its list

const perSecond = (read) => (stretch) => read(stretch) / (stretch.end - stretch.start);

function clickRate(stretches) {
  const answered = sum(stretches.map((one) => one.answered));
  return answered ? sum(stretches.map((one) => one.clicks)) / answered : null;
}

export default function traffic() {
  let span = "5m";
  const board = dashboard();
  const shown = region(() => get("v1/console/traffic", { span }), board, { every: POLL_MS });
  const choose = (value) => {
    span = value;
    shown.refresh();
  };
  const control = labelled("Span", select(SPANS, span, choose));
  return [heading("Traffic", "Requests for lists and scores, over all workers.", control), shown.element];
}

/** The plots last from one answer to the next, so that they keep the pointer and the focus. */
function dashboard() {
  const tiles = h("dl.tiles");
  const requests = plot("Requests per second", "To recommend, similar, recall, rank and predict.", figure);
  const latency = plot("Latency", "Inside the service, of requests that were answered.", (value) =>
    value === 0 ? "0" : ms(value),
  );
  const clicks = plot("Click rate", "Events that carry a list's request_id, as a moving average.", percent);
  const degraded = plot("Degraded answers per second", "By the part that they were given without.", figure);
  const element = h(
    "div.stack",
    tiles,
    h(
      "div.pair",
      [requests, latency, clicks, degraded].map((one) => one.element),
    ),
  );

  return ({ stretches, total }) => {
    if (!total.answered && !total.failed) return noTraffic();
    const parts = Object.keys(total.degraded).sort();
    const without = (part, place) => ({
      name: part,
      tone: TONES[place % TONES.length],
      of: perSecond((one) => one.degraded[part] ?? 0),
    });
    const upTo = (stretch) => stretches.slice(0, stretches.indexOf(stretch) + 1);
    fill(tiles, totals(total));
    requests.show(stretches, [
      { name: "Answered", tone: "accent", of: perSecond((one) => one.answered) },
      ...(total.failed ? [{ name: "Refused or failed", tone: "bad", of: perSecond((one) => one.failed) }] : []),
    ]);
    latency.show(stretches, [
      { name: "Median", tone: "accent", of: (one) => one.median_ms },
      { name: "99th percentile", tone: "second", of: (one) => one.p99_ms },
    ]);
    clicks.show(stretches, [
      { name: "Clicks for each list", tone: "accent", of: (one) => clickRate(upTo(one).slice(-SMOOTHED)) },
    ]);
    degraded.show(stretches, parts.length ? parts.map(without) : [{ name: "Degraded", tone: "accent", of: () => 0 }]);
    return element;
  };
}

function totals(total) {
  const figures = {
    Answered: count(total.answered),
    "Refused or failed": count(total.failed),
    "Median latency": ms(total.median_ms),
    "99th percentile": ms(total.p99_ms),
    "Click rate": percent(clickRate([total])),
    "Events received": count(total.events),
  };
  return Object.entries(figures).map(([name, value]) => h("div.panel", h("dt.muted", name), h("dd", value)));
}

function noTraffic() {
  const url = new URL("v1/recommend?n=3", location.href);
  const advice = "Plots appear a few seconds after a request for a list. The console's own requests don't count.";
  return notice("No traffic in this span", advice, h("pre", `curl -H "Authorization: Bearer $KEY" '${url}'`));
}
