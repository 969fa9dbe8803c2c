import { Refusal } from "../api.js";
import { fill, h } from "../dom.js";
import { prose } from "./layout.js";

/** Opens over the page. Escape closes it, and the focus returns to where it was. */
export function dialog(title, ...content) {
  const close = h("button.quiet", { ariaLabel: "Close", onclick: () => element.close() }, "✕");
  const element = h(
    "dialog.panel",
    { ariaLabel: title, closedBy: "any", onclose: () => element.remove() },
    h("div.heading", h("h2", title), close),
    content,
  );
  document.body.append(element);
  element.showModal();
  return element;
}

/**
 * Asks before changing what users get, and shows a refusal in place.
 * Where the service says that force would overrule it, `act` is offered again with {force: true}.
 */
export function confirmAction({ question, consequence, verb, act, done }) {
  const problem = h("p.problem", { role: "alert" });
  const button = h("button.primary", { onclick: attempt }, verb);
  const cancel = h("button", { onclick: () => element.close() }, "Cancel");
  const element = dialog(question, h("p", consequence), problem, h("div.row", button, cancel));
  let force = false;

  async function attempt() {
    if (await busy(button, problem, () => act({ force }))) {
      element.close();
      done();
    } else if (problem.textContent.endsWith("use force")) {
      force = true;
      fill(button, `${verb} anyway`);
    }
  }
}

/** Does the work once, however often the button is pressed meanwhile. Returns whether it succeeded. */
export async function busy(button, problem, work) {
  if (button.ariaBusy) return false;
  button.ariaBusy = true;
  fill(problem);
  try {
    await work();
    return true;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    fill(problem, prose(error.message));
    return false;
  } finally {
    button.ariaBusy = null;
  }
}
