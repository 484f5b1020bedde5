// The server, through the request protocol.

import { iso } from "./clock.js";

async function call(path, options) {
  const response = await fetch(path, options).catch(() => {
    throw new Error("The explorer cannot be reached; check that “streamgrid explore” is still running.");
  });
  if (response.ok) return response;
  const isJson = response.headers.get("Content-Type")?.startsWith("application/json");
  throw new Error(isJson ? (await response.json()).error : await response.text());
}

function post(path, { frame, ...fields }) {
  const [from, to] = frame?.map(iso) ?? [];
  const body = JSON.stringify({ request_id: "", from, to, ...fields });
  return call(path, { method: "POST", headers: { "Content-Type": "application/json" }, body });
}

export const about = async () => (await call("about")).json();

/** Send a request, in which `frame` stands for `from` and `to`. A failure is thrown with the server's sentence. */
export const ask = async (request) => (await post("answer", request)).json();

/** The reply as the command line prints it in a format. */
export const rendered = async (request, format) => (await post(`answer?format=${format}`, request)).blob();

const thumbnails = new Map();

export async function thumbnail(digest) {
  if (!thumbnails.has(digest)) thumbnails.set(digest, (await ask({ kind: "picture", digest })).jpeg);
  return thumbnails.get(digest);
}
