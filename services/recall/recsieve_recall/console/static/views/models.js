// The stored versions, how good each was on held-out events, and which one serves.

import { call, get, post } from "../api.js";
import { fill, h } from "../dom.js";
import { counted, megabytes, percent, since } from "../format.js";
import { bar } from "../parts/bars.js";
import { busy, confirmAction } from "../parts/dialog.js";
import { badge, heading, notice, table } from "../parts/layout.js";
import { region } from "../parts/region.js";
import sideBySide from "./side-by-side.js";

export default function models() {
  const [problem, news] = [h("p.problem", { role: "alert" }), h("p.verdict", { role: "status" })];
  const shown = region(
    () => Promise.all([get("v1/models"), get("v1/console/overview")]),
    ([listing, overview]) => [versions(listing, changed), overview.shop && sideBySide(listing, overview)],
  );

  function changed(text) {
    fill(news, text);
    shown.refresh();
  }

  const top = heading(
    "Models",
    "Upload a version, see what it would show, and then let it serve.",
    uploader(problem, changed),
  );
  return [top, problem, news, shown.element];
}

function uploader(problem, changed) {
  const input = h("input", { type: "file", accept: ".rsv", hidden: true });
  const button = h("button.primary", { onclick: () => input.click() }, "Upload a model");
  input.onchange = () => {
    const [file] = input.files;
    input.value = "";
    busy(button, problem, async () => {
      const { version, active } = await call("POST", "v1/models?activate=false", file);
      changed(
        `${file.name} is version ${version}. ${active ? "It is serving already." : "It serves once you activate it."}`,
      );
    });
  };
  return [button, input];
}

function versions(listing, changed) {
  if (!listing.models.length) {
    return notice(
      "There are no models yet",
      "Train one, and upload the file.",
      h("pre", "recsieve train events.csv -o model.rsv"),
    );
  }
  const qualities = listing.models.flatMap(({ evaluation }) =>
    evaluation ? [...evaluation.rankers, ...evaluation.baselines] : [],
  );
  const best = Math.max(...qualities.map((quality) => quality.ndcg));
  const servingFirst = listing.models
    .toReversed()
    .sort((a, b) => (b.version === listing.active) - (a.version === listing.active));
  return h(
    "div.pair",
    servingFirst.map((model) => version(model, listing, best, changed)),
  );
}

function version(model, listing, best, changed) {
  const facts = [
    model.items == null ? "A click model" : counted(model.items, "item"),
    megabytes(model.size),
    `added ${since(model.added)}`,
  ];
  const title = h(
    "h2.row",
    h("code", model.version),
    model.version === listing.active && badge("serving", "good"),
    model.version === listing.previous && badge("served before"),
    model.below_baseline && badge("below a baseline", "warn"),
  );
  return h(
    "section.panel",
    { ariaLabel: `Model ${model.version}` },
    h("div.heading", h("div", title, h("p.muted", facts.join(" · "))), action(model, listing, changed)),
    evaluationOf(model, best),
  );
}

function action({ version }, { active, previous }, changed) {
  const consequence = "Every worker loads it first, so no request fails. That can take a while for a large model.";
  const [verb, target, path] =
    version === active ? ["Roll back", previous, "rollback"] : ["Activate", version, `${version}/activate`];
  const ask = () =>
    confirmAction({
      question: `Let ${target} serve?`,
      consequence,
      verb,
      act: ({ force }) => post(`v1/models/${path}?force=${force}`),
      done: () => changed(`${target} is serving.`),
    });
  return target && h("button", { onclick: ask }, verb);
}

function evaluationOf({ evaluation, rankers }, best) {
  if (!evaluation?.rankers.length)
    return h("p.muted", `Ranked by ${rankers.join(", ")}. It has no evaluation of lists.`);
  const row = (quality, tone) => [
    tone === "accent" ? quality.name : h("span.muted", quality.name),
    bar(quality.ndcg / best, tone),
    [quality.ndcg.toFixed(3), h("span.muted", ` ± ${quality.error.toFixed(3)}`)],
    percent(quality.recall),
  ];
  const rows = [
    ...evaluation.rankers.map((one) => row(one, "accent")),
    ...evaluation.baselines.map((one) => row(one, "grey")),
  ];
  return [
    table(["Lists by", "", `NDCG@${evaluation.k}`, `Recall@${evaluation.k}`], rows),
    h(
      "p.muted.small",
      `For ${counted(evaluation.users, "user")} in its own held-out events. The grey rows are baselines.`,
    ),
  ];
}
