// Lines over time. The legend reads out the moment under the pointer, or the one that the arrow keys have reached.

import { fill, h, svg } from "../dom.js";
import { timeOfDay } from "../format.js";

const SIDE = 100; // of the drawing, which is stretched over the plot
const TICKS = 4;

/** `show` takes the stretches of time, and lines as {name, tone, of(stretch)}. A line breaks where it has no value. */
export function plot(title, about, format) {
  const legend = h("div.legend");
  const [scale, times, cursor] = [h("div.scale"), h("div.times"), h("i.cursor", { hidden: true })];
  const drawing = svg("svg", { viewBox: `0 0 ${SIDE} ${SIDE}`, preserveAspectRatio: "none" });
  const area = h("div.area", { tabIndex: 0, role: "img", ariaLabel: `${title}; arrow keys read it` }, drawing, cursor);
  let stretches = [],
    lines = [],
    pointed = null;

  const across = (stretch) => (stretch.end - stretches[0].end) / (stretches.at(-1).end - stretches[0].end || 1);

  function show(newStretches, newLines) {
    [stretches, lines] = [newStretches, newLines];
    const top = roundedUp(Math.max(...lines.flatMap((line) => stretches.map((one) => line.of(one) ?? 0))));
    const style = stretches.at(-1).end - stretches[0].end > 600 ? "short" : "medium";
    fill(
      drawing,
      lines.map((line) => drawn(line, top)),
    );
    fill(
      scale,
      Array.from({ length: TICKS + 1 }, (_, tick) => h("span", format((top * (TICKS - tick)) / TICKS))),
    );
    fill(
      times,
      [stretches[0], stretches.at(-1)].map((one) => h("span", timeOfDay(one.end, style))),
    );
    point(pointed);
  }

  function drawn(line, top) {
    const runs = [[]];
    for (const stretch of stretches) {
      const value = line.of(stretch);
      if (value == null) runs.push([]);
      else runs.at(-1).push([SIDE * across(stretch), SIDE * (1 - value / top)]);
    }
    return runs
      .filter((run) => run.length)
      .map((run) => {
        const path = `M${run[0]}L${run.join("L")}`;
        const under = svg("path", { class: "under", d: `${path}V${SIDE}H${run[0][0]}Z` });
        return svg("g", { class: line.tone }, line === lines[0] && under, svg("path", { d: path }));
      });
  }

  function point(place) {
    pointed = place == null ? null : Math.min(Math.max(Math.round(place), 0), stretches.length - 1);
    const stretch = stretches.at(pointed ?? -1);
    cursor.hidden = pointed == null;
    cursor.style.left = `${100 * across(stretch)}%`;
    fill(
      legend,
      lines.map((line) => h("span", h(`i.${line.tone}`), `${line.name} `, h("b", format(line.of(stretch))))),
      h("span.muted", pointed == null ? "now" : timeOfDay(stretch.end, "medium")),
    );
  }

  area.onpointermove = (event) => point((event.offsetX / area.clientWidth) * (stretches.length - 1));
  area.onpointerleave = area.onblur = () => point(null);
  area.onkeydown = (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (step) point((pointed ?? stretches.length - 1) + step);
  };
  const head = h("div", h("h2", title), h("p.muted", about));
  return { element: h("section.panel", { ariaLabel: title }, head, h("div.plot", scale, area, times), legend), show };
}

/** The least top of the scale, at or above this value, that leaves round ticks. */
function roundedUp(value) {
  const tick = (value || 1) / TICKS;
  const power = 10 ** Math.floor(Math.log10(tick));
  return TICKS * power * [1, 2, 2.5, 5, 10].find((step) => step * power >= tick);
}
