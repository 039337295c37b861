// Builds and updates elements. Nothing here parses markup, so a string is always text.

const SVG = new Set(["svg", "g", "path", "rect", "line", "text"]);
const HANDLERS = ["onpointermove", "onpointerleave", "onkeydown", "onblur"];

const isGiven = (value) => value !== undefined && value !== null && value !== false && value !== "";

function nodesOf(children) {
  const given = children.flat(Infinity).filter(isGiven);
  return given.map((child) => (child instanceof Node ? child : new Text(child)));
}

// el("td.number", { title: "..." }, "text", [more]). The attributes may be left out.
export function el(name, ...rest) {
  const [tag, ...classes] = name.split(".");
  const node = SVG.has(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [key, value] of Object.entries(attributes)) {
    if (HANDLERS.includes(key)) node[key] = value;
    else if (isGiven(value) || key === "value") node.setAttribute(key, value);
  }
  if (classes.length > 0) node.classList.add(...classes);
  node.append(...nodesOf(rest));
  return node;
}

const keyOf = (node) => node.dataset?.key;

function update(old, fresh) {
  if (old instanceof Text) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return;
  }
  const chosen = fresh.value;
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  for (const name of HANDLERS) old[name] = fresh[name];
  patch(old, [...fresh.childNodes]);
  if (old.matches("input, select") && old.value !== chosen) old.value = chosen;
}

// Gives `parent` these children while keeping the nodes that it can, and with them focus and scrolling.
// A node with a data-key is matched by that, and any other by its place among those without one.
export function patch(parent, ...children) {
  const olds = [...parent.childNodes];
  const keyed = new Map(olds.filter(keyOf).map((old) => [keyOf(old), old]));
  const plain = olds.filter((old) => !keyOf(old));
  const nodes = nodesOf(children).map((fresh) => {
    const old = keyOf(fresh) ? keyed.get(keyOf(fresh)) : plain.shift();
    keyed.delete(keyOf(fresh));
    if (old?.nodeName !== fresh.nodeName) return fresh;
    update(old, fresh);
    return old;
  });
  const kept = new Set(nodes);
  for (const old of olds) if (!kept.has(old)) old.remove();
  nodes.forEach((node, index) => {
    if (parent.childNodes[index] !== node) parent.insertBefore(node, parent.childNodes[index] ?? null);
  });
}
