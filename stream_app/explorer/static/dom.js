// Elements are built here and nowhere else. A string child is always text, never markup.

export const byId = (id) => document.getElementById(id);

/** `el("a.link", {href}, "text")`. Properties with a dash, and `role`, become attributes. */
export function el(name, properties = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  for (const [key, value] of Object.entries(properties)) {
    if (key === "style") Object.assign(node.style, value);
    else if (key.includes("-") || key === "role") node.setAttribute(key, value);
    else node[key] = value;
  }
  return fill(node, ...children);
}

/** Replace a node's children. Lists are flattened, and absent children left out. */
export function fill(node, ...children) {
  node.replaceChildren(...children.flat(2).filter(Boolean));
  return node;
}

export const button = (text, onclick, properties = {}) =>
  el("button", { type: "button", onclick, ...properties }, text);

export const notice = (text) => el("p.notice", {}, text);

export const number = (value) => value.toLocaleString("en-US");

export const counted = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;

export function download(name, href) {
  el("a", { download: name, href }).click();
}
