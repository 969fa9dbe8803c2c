// The form that starts an experiment.

import { get, post } from "../api.js";
import { fill, h } from "../dom.js";
import { busy, dialog } from "../parts/dialog.js";
import { labelled, select } from "../parts/layout.js";
import { region } from "../parts/region.js";

export default function design(scenarios, started) {
  const done = () => {
    element.close();
    started();
  };
  const element = dialog(
    "Start an experiment",
    region(
      () => get("v1/models"),
      (listing) => form(listing, scenarios, done),
    ).element,
  );
}

function form(listing, scenarios, done) {
  const name = h("input", { required: true, maxLength: 64 });
  const [problem, start] = [h("p.problem", { role: "alert" }), h("button.primary", "Start")];
  const [arms, rows] = [[], h("div.stack")];
  const more = h("button", { type: "button", onclick: () => addArm() }, "Add an arm");
  const fewer = h("button", { type: "button", onclick: removeArm }, "Remove the last");

  function addArm(called = `arm ${arms.length + 1}`) {
    const arm = armFields(called, listing, scenarios);
    arms.push(arm);
    rows.append(arm.element);
    fewer.hidden = arms.length <= 2;
  }

  function removeArm() {
    arms.pop().element.remove();
    fewer.hidden = arms.length <= 2;
    more.focus();
  }

  async function submit(event) {
    event.preventDefault();
    const body = { name: name.value, arms: arms.map((arm) => arm.read()) };
    if (await busy(start, problem, () => post("v1/experiments", body))) done();
  }

  addArm("control");
  addArm("challenger");
  queueMicrotask(() => name.focus());
  return h(
    "form.stack",
    { onsubmit: submit },
    labelled("Experiment's name", name),
    rows,
    problem,
    h("div.row", start, more, fewer),
  );
}

function armFields(called, { active, models }, scenarios) {
  const versions = models.filter((one) => one.items != null).toReversed();
  const name = h("input", { value: called, required: true, maxLength: 64, size: 9 });
  const model = select([["", "Active"], ...versions.map((one) => one.version)], "", offerRankers);
  const ranker = select([]);
  const scenario = select([["", "As asked"], ...scenarios], "");
  const weight = h("input", { type: "number", value: 1, min: 0.001, max: 1000, step: "any", required: true });

  function offerRankers(version) {
    const { rankers = [] } = versions.find((one) => one.version === (version || active)) ?? {};
    fill(ranker, [...select([["", "Default"], ...rankers], "").options]);
    ranker.value = "";
  }

  offerRankers("");
  const fields = {
    Arm: name,
    Model: model,
    Ranker: ranker,
    ...(scenarios.length && { Scenario: scenario }),
    Weight: weight,
  };
  return {
    element: h(
      "fieldset.row",
      Object.entries(fields).map(([label, control]) => labelled(label, control)),
    ),
    read: () => ({
      name: name.value,
      model: model.value || null,
      ranker: ranker.value || null,
      scenario: scenario.value || null,
      weight: weight.valueAsNumber,
    }),
  };
}
