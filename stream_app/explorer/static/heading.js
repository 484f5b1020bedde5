// The event's name and size at the top of the page and the report, and what its charts leave out.

import { durationName } from "./clock.js";
import { byId, counted, fill } from "./dom.js";

/** `frame` is null while there are no posts. */
export function showEvent(title, status, frame, clock) {
  const facts = [
    frame && `${clock.frame(frame)} (${clock.zone})`,
    counted(status.posts, "post"),
    status.removed && `${counted(status.removed, "post")} removed`,
    counted(status.model.topics, "topic"),
  ];
  fill(byId("title"), title);
  fill(byId("facts"), facts.filter(Boolean).join(" · "));
}

export const timelineTitle = ({ scale, limits }) =>
  `Posts per ${durationName(scale)}${limits && `, only those ${limits}`}`;

export const busyNote = ({ share }) =>
  `The charts show the busy part, with ${Math.floor(share * 100)}% of the posts.`;
