// Signs in, and shows the view that the address names: #view=try&user=42. What follows the # reaches no server.

import { get, session } from "./api.js";
import { region } from "./parts/region.js";
import { visit } from "./parts/visit.js";
import experiments from "./views/experiments.js";
import funnel from "./views/funnel.js";
import models from "./views/models.js";
import signIn from "./views/sign-in.js";
import traffic from "./views/traffic.js";
import tryIt from "./views/try.js";

const VIEWS = new Map(Object.entries({ try: tryIt, funnel, traffic, models, experiments }));

const main = document.querySelector("main");
const nav = document.querySelector("nav");
const signOut = document.querySelector("#sign-out");

function show() {
  const address = new URLSearchParams(location.hash.slice(1));
  if (address.has("key")) {
    const key = address.get("key");
    address.delete("key");
    history.replaceState(null, "", `#${address}`);
    return session.begin(key);
  }
  if (address.has("user")) visit.become(address.get("user") || null);

  nav.hidden = signOut.hidden = !session.key;
  if (!session.key) return main.replaceChildren(signIn());

  const name = VIEWS.has(address.get("view")) ? address.get("view") : "try";
  for (const link of nav.children) link.ariaCurrent = link.hash === `#view=${name}` ? "page" : null;
  document.title = `${nav.querySelector("[aria-current]").textContent} · recsieve`;
  main.replaceChildren(region(() => get("v1/console/overview"), VIEWS.get(name)).element);
}

session.onchange = show;
signOut.onclick = () => session.end();
addEventListener("hashchange", () => {
  main.focus({ preventScroll: true });
  show();
});
show();
