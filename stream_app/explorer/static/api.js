// The server, through the request protocol.

import { iso } from "./clock.js";

async function call(path, options) {
  const lost = (error) => {
    if (options?.signal?.aborted) throw error;
    throw new Error("The explorer cannot be reached; check that `streamgrid explore` is still running.");
  };
  const response = await fetch(path, options).catch(lost);
  const body = await response.blob().catch(lost);
  if (response.ok) return body;
  const text = await body.text();
  throw new Error(body.type.startsWith("application/json") ? JSON.parse(text).error : text);
}

function post(path, { frame, ...fields }, signal) {
  const [from, to] = frame?.map((side) => (side === null ? null : iso(side))) ?? [];
  const body = JSON.stringify({ request_id: "", from, to, ...fields });
  return call(path, { method: "POST", headers: { "Content-Type": "application/json" }, body, signal });
}

const json = async (reply) => JSON.parse(await (await reply).text());

export const about = () => json(call("about"));

/** The frame that holds most of the event's posts, or null if they are spread all over it. */
export const busyFrame = () => json(post("busy", {}));

/** Send a request, in which `frame` stands for `from` and `to`. A failure is thrown with the server's sentence. */
export const ask = (request, signal) => json(post("answer?marks", request, signal));

/** The reply as the command line prints it in a `format`; with `methods`, the comparison of theirs. */
export const rendered = (request, options) => post(`answer?${new URLSearchParams(options)}`, request);

export const thumbnail = async (digest) => (await ask({ kind: "picture", digest })).jpeg;
