import { session } from "../api.js";
import { h } from "../dom.js";
import { labelled } from "../parts/layout.js";

export default function signIn() {
  const input = h("input", { type: "password", required: true, autocomplete: "off" });

  function submit(event) {
    event.preventDefault();
    session.begin(input.value.trim());
  }

  queueMicrotask(() => input.focus());
  return h(
    "form.panel.sign-in",
    { onsubmit: submit },
    h("h1", "Sign in"),
    h(
      "p.muted",
      "The key is ",
      h("code", "RECSIEVE_ADMIN_KEY"),
      ", or else it is in ",
      h("code", "recsieve-state/admin.key"),
      ".",
    ),
    labelled("Admin key", input),
    h("p.problem", { role: "alert" }, session.problem),
    h("button.primary", "Sign in"),
    h("p.muted.small", "This tab remembers the key until you close it."),
  );
}
