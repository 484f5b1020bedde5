// The event's name and size at the top of the page and the report.

import { frameOf } from "./clock.js";
import { byId, counted, fill } from "./dom.js";

export function showEvent(title, status, clock) {
  document.title = `${title} · StreamGrid`;
  const facts = [
    status.from && `${clock.frame(frameOf(status))} (${clock.zone})`,
    counted(status.posts, "post"),
    counted(status.model.topics, "topic"),
  ];
  fill(byId("title"), title);
  fill(byId("facts"), facts.filter(Boolean).join(" · "));
}
