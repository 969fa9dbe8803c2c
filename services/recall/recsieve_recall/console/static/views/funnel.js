// One request's way from the catalogue to the page, beside the means of live traffic.

import { get } from "../api.js";
import { h } from "../dom.js";
import { count, ms, percent, sum } from "../format.js";
import { bar } from "../parts/bars.js";
import { heading, noLists, panel, table } from "../parts/layout.js";
import { region } from "../parts/region.js";
import { visit, visitForm } from "../parts/visit.js";

const STAGES = {
  store: "Reads the user's live events",
  recall: "Asks the routes, and merges",
  features: "Describes each candidate",
  rank: "Scores each candidate",
  page: "Applies rules, and answers",
};

export default function funnel(overview) {
  const top = heading("Funnel", "How the catalogue becomes one visitor's list, and where the time goes.");
  if (noLists(overview)) return [top, noLists(overview)];

  const form = visitForm(overview, () => traced.refresh());
  const traced = region(
    async () => {
      await form.ready();
      return Promise.all([visit.ask(overview.model, "recommend", { explain: true }), get("v1/console/traffic")]);
    },
    ([page, traffic]) => [h("div.pair", narrowing(page), stages(page.trace, traffic)), routes(page.trace, traffic)],
  );
  return [top, form.element, traced.element];
}

function narrowing({ trace, items }) {
  const steps = [
    ["in the catalogue", trace.available],
    ["picks by the routes", sum(trace.routes.map((route) => route.brought))],
    ["candidates ranked", trace.stages.find((stage) => stage.name === "recall").items],
    ["on the page", items.length],
  ];
  const most = Math.max(...steps.map(([, number]) => number));
  const step = ([name, number]) =>
    h(
      "li",
      h("i", { style: { width: `${100 * Math.sqrt(number / most)}%` } }),
      h("p", h("b", count(number)), ` ${name}`),
    );
  return panel("Items", "Several routes may pick the same item.", h("ol.narrowing", steps.map(step)));
}

function stages(trace, traffic) {
  const timed = trace.stages.filter((stage) => stage.name in STAGES);
  const total = sum(timed.map((stage) => stage.ms));
  const live = timed.map((stage) => (traffic.total.answered ? traffic.stage_ms[stage.name] : NaN));
  const rows = timed.map((stage, place) => [
    [stage.name, h("p.muted.small", STAGES[stage.name])],
    bar(stage.ms / total),
    ms(stage.ms),
    ms(live[place]),
  ]);
  const columns = ["Stage", "", "This request", "Live mean"];
  return panel(
    "Time",
    "Live figures cover the last five minutes.",
    table(columns, [...rows, ["In all", "", ms(total), ms(sum(live))]]),
  );
}

function routes(trace, traffic) {
  const most = Math.max(...trace.routes.map((route) => route.candidates));
  const served = sum(Object.values(traffic.route_items));
  const rows = trace.routes.map((route) => [
    route.name,
    count(route.offered),
    count(route.brought),
    count(route.candidates),
    bar(route.candidates / most),
    count(route.shown),
    ms(route.ms),
    percent((traffic.route_items[route.name] ?? 0) / served),
  ]);
  return panel(
    "Routes",
    "Each route offers items, and picks the best that may be shown. The live share is of all routes' picks that were served.",
    table(["Route", "Offered", "Picked", "Ranked", "", "On the page", "Time", "Live share"], rows),
  );
}
