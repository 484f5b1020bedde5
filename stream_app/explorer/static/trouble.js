// The page's one notice of what is wrong. It stays in sight, and lasts exactly as long as its cause.

import { byId, fill, sentence } from "./dom.js";

const causes = new Map([["server", null]]); // the first, since it explains whatever else has failed

/** Tell of an `owner`'s trouble, or with no `message` of its end. `actions` are buttons. */
export function trouble(owner, message, ...actions) {
  causes.set(owner, message ? [message, actions] : null);
  const [text, offered = []] = [...causes.values()].find(Boolean) ?? [];
  const buttons = offered.map((action) => action());
  fill(byId("trouble"), text && sentence(text), buttons).hidden = !text;
  document.body.classList.toggle(
    "stalled",
    [...causes].some(([who, cause]) => cause && stalls(who)),
  );
}

const stalls = (owner) => owner === "server" || owner.hasData;
