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
  node.append(...nodes(children));
  return node;
}

/** Lists are flattened, and absent children left out. */
const nodes = (children) =>
  children
    .flat(Infinity)
    .filter(Boolean)
    .map((child) => (child instanceof Node ? child : new Text(child)));

/**
 * Give a node these children, changing as little as possible, so that focus, a selection and scrolling
 * survive. A present child stands for a new one of the same tag and `data-key`; one that has `data-own`
 * is then left as it is.
 */
export function fill(node, ...children) {
  const spare = Map.groupBy(node.childNodes, identity);
  const wanted = nodes(children).map((fresh) => {
    const present = fresh.parentNode === node ? fresh : spare.get(identity(fresh))?.shift();
    return present ? patch(present, fresh) : fresh;
  });
  const kept = new Set(wanted);
  for (const child of [...node.childNodes]) if (!kept.has(child)) child.remove();
  let next = node.firstChild;
  for (const child of wanted) {
    if (child === next || (child.parentNode === node && isInUse(child))) next = child.nextSibling;
    else node.insertBefore(child, next);
  }
  return node;
}

const identity = (node) => `${node.nodeName} ${node.dataset?.key ?? ""}`;

function patch(present, fresh) {
  if (present === fresh || present.dataset?.own) return present;
  if (present instanceof Text) {
    if (present.data !== fresh.data) present.data = fresh.data;
    return present;
  }
  for (const name of present.getAttributeNames())
    if (!fresh.hasAttribute(name)) present.removeAttribute(name);
  for (const { name, value } of fresh.attributes)
    if (present.getAttribute(name) !== value) present.setAttribute(name, value);
  present.onclick = fresh.onclick;
  return fill(present, [...fresh.childNodes]);
}

/** Tell whether a node has the focus or selected text, which moving or removing it would lose. */
export function isInUse(node) {
  const selection = getSelection();
  return (
    node.contains(document.activeElement) || (!selection.isCollapsed && selection.containsNode(node, true))
  );
}

export const button = (text, onclick, properties = {}) =>
  el("button", { type: "button", onclick, ...properties }, text);

export const linkButton = (text, onclick, properties = {}) =>
  button(text, onclick, { className: "link", ...properties });

export const notice = (...text) => el("p.notice", {}, text);

/** A message of the server, in which a command stands between backticks. */
export const sentence = (text) => text.split("`").map((part, at) => (at % 2 ? el("code", {}, part) : part));

export const number = (value) => value.toLocaleString("en-US");

export const counted = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;

export function download(name, href) {
  el("a", { download: name, href }).click();
}
