// The running A/B test, and those before it.

import { call, get, post } from "../api.js";
import { h } from "../dom.js";
import { count, percent, points, since } from "../format.js";
import { interval } from "../parts/bars.js";
import { confirmAction } from "../parts/dialog.js";
import { badge, heading, noLists, notice, table } from "../parts/layout.js";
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
function report({ experiment, arms, verdict, winner, summary, paused, stopped, promoted }, changed) {
  const rates = arms.map((arm) => arm.rate).filter(Boolean);
  const [least, most] = [Math.min(...rates.map((rate) => rate.low)), Math.max(...rates.map((rate) => rate.high))];
  const range = (estimate, write) =>
    estimate ? [write(estimate.value), h("p.muted.small", `${write(estimate.low)} to ${write(estimate.high)}`)] : "–";
  const rows = arms.map((arm, place) => [
    [
      h("div.row.tight", arm.name, place === 0 && badge("control"), arm.name === promoted && badge("promoted", "good")),
      h("p.muted.small", describe(experiment.arms[place])),
    ],
    count(arm.users),
    count(arm.lists),
    arm.rate && interval(arm.rate, least, most, arm.name === winner ? "accent" : "grey"),
    range(arm.rate, percent),
    range(arm.gain, points),
    changed && promoteButton(arm.name, place, winner, changed),
  ]);
  const times = `Started ${since(experiment.started)}${stopped ? `, stopped ${since(stopped)}` : ""}`;
  const title = h("div", h("h2.row", experiment.name, badge(...VERDICTS[verdict])), h("p.muted", times));
  return h(
    "section.panel",
    { ariaLabel: experiment.name },
    h("div.heading", title, changed && stopButton(changed)),
    h("p.verdict", summary),
    paused && h("p.problem", `Paused: ${paused}`),
    table(["Arm", "Users", "Lists", "", "Lists taken from", "Gain, in points", ""], rows),
  );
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
