// The running A/B test, and those before it.

import { call, get, post } from "../api.js";
import { h } from "../dom.js";
import { counted, percent, points, since } from "../format.js";
import { interval } from "../parts/bars.js";
import { confirmAction } from "../parts/dialog.js";
import { badge, heading, noLists, notice } from "../parts/layout.js";
import { region } from "../parts/region.js";
import design from "./design.js";

const POLL_MS = 2000;
const VERDICTS = {
  too_early: ["too early to tell"],
  winner: ["has a winner", "good"],
  uneven_split: ["uneven split", "bad"],
};

export default function experiments(overview) {
  const top = heading("Experiments", "Split users between models, rankers or scenarios, and see which they click on.");
  if (noLists(overview)) return [top, noLists(overview)];

  const changed = () => shown.refresh();
  const shown = region(
    () => get("v1/experiments"),
    ({ running, finished, defaults, scenarios }) => [
      running ? report(running, changed) : noneRunning(scenarios, changed),
      promoted(defaults, changed),
      finished.length > 0 && [h("h2", "Finished"), finished.map((one) => report(one))],
    ],
    { every: POLL_MS },
  );
  return [top, shown.element];
}

function noneRunning(scenarios, changed) {
  const button = h(
    "button.primary",
    { id: "design", onclick: () => design(scenarios, changed) },
    "Start an experiment",
  );
  return notice(
    "No experiment is running",
    "Each user stays in one arm. An event counts when it carries its list's request_id.",
    button,
  );
}

/** Only the running experiment has `changed`, and buttons. */
function report(found, changed) {
  const { experiment, verdict, summary, paused, stopped } = found;
  const times = `Started ${since(experiment.started)}${stopped ? `, stopped ${since(stopped)}` : ""}`;
  const title = h("div", h("h2.row", experiment.name, badge(...VERDICTS[verdict])), h("p.muted", times));
  return h(
    "section.panel",
    { ariaLabel: experiment.name },
    h("div.heading", title, changed && stopButton(changed)),
    h(verdict === "uneven_split" ? "p.problem" : "p.verdict", summary),
    paused && h("p.problem", `Paused: ${paused}`),
    h(
      "ul",
      found.arms.map((_, place) => armRow(found, place, changed)),
    ),
    h(
      "p.muted.small",
      "The rate is the share of a user's lists that they took something from, averaged over users. The gain is over the control, in percentage points.",
    ),
  );
}

function armRow({ experiment, arms, winner, promoted }, place, changed) {
  const { name, users, lists, rate, gain } = arms[place];
  const highest = Math.max(...arms.map((arm) => arm.rate?.high ?? 0));
  return h(
    "li.arm",
    h(
      "div",
      h("h3.row.tight", name, place === 0 && badge("control"), name === promoted && badge("promoted", "good")),
      h("p.muted.small", describe(experiment.arms[place])),
      h("p.muted.small", `${counted(users, "user")} · ${counted(lists, "list")}`),
    ),
    h("div", rate && interval(rate, highest, name === winner ? "accent" : "grey")),
    estimate("Rate", rate, percent),
    estimate("Gain", gain, points),
    h("div", changed && promoteButton(name, place, winner, changed)),
  );
}

function estimate(label, figures, write) {
  const range = figures && h("p.muted.small", `${write(figures.low)} to ${write(figures.high)}`);
  return h("div", h("p", h("span.muted.small", `${label} `), h("b", write(figures?.value))), range);
}

function describe({ model, ranker, scenario }) {
  return [
    model ? `model ${model}` : "the active model",
    ranker && `ranker ${ranker}`,
    scenario && `scenario ${scenario}`,
  ]
    .filter(Boolean)
    .join(" · ");
}

function stopButton(done) {
  const consequence =
    "Everyone goes back to the usual lists. The results are kept, and the experiment can't be resumed.";
  const ask = () =>
    confirmAction({
      question: "Stop the experiment?",
      consequence,
      verb: "Stop",
      act: () => post("v1/experiments/stop"),
      done,
    });
  return h("button", { id: "stop", onclick: ask }, "Stop");
}

function promoteButton(arm, place, winner, done) {
  const consequence = `The experiment stops, and everyone gets this arm's lists.${arm === winner ? "" : " It has not been shown to be the best."}`;
  const act = ({ force }) => post("v1/experiments/promote", { arm, force });
  const ask = () => confirmAction({ question: `Promote ${arm}?`, consequence, verb: "Promote", act, done });
  return h(
    arm === winner ? "button.primary" : "button",
    { id: `promote-${place}`, ariaLabel: `Promote ${arm}`, onclick: ask },
    "Promote",
  );
}

function promoted({ ranker, scenarios }, done) {
  const swaps = Object.entries(scenarios).map(
    ([asked, served]) => `scenario ${served} in the place of ${asked || "none"}`,
  );
  const changes = [ranker && `ranker ${ranker}`, ...swaps].filter(Boolean);
  const consequence = "Requests get the model's first ranker, and the scenario that they name.";
  const act = () => call("DELETE", "v1/experiments/defaults");
  const ask = () => confirmAction({ question: "Undo the promotions?", consequence, verb: "Undo", act, done });
  return (
    changes.length > 0 &&
    h(
      "div.panel",
      h("div.heading", h("p", `Promoted: ${changes.join("; ")}.`), h("button", { id: "undo", onclick: ask }, "Undo")),
    )
  );
}
