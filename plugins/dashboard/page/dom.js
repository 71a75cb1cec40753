// Building the page. Strings only ever become text nodes; the content security policy forbids the
// ways to turn one into markup.

export const byId = (id) => document.getElementById(id);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat().filter(Boolean));
  return node;
}

export const element = (tag, attributes, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const shape = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const span = (classes, ...children) => element("span", { class: classes }, ...children);
export const nothing = (words) => element("p", { class: "quiet" }, words);
export const appLink = (name, ...children) => element("a", { href: `#${name}` }, ...children);

// Changes as little as it can, so that a refresh keeps focus, selections and opened reports.
function update(node, wanted) {
  if (node.nodeName !== wanted.nodeName || node.dataset?.key !== wanted.dataset?.key) {
    node.replaceWith(wanted);
  } else if (node.nodeType === Node.TEXT_NODE) {
    if (node.data !== wanted.data) node.data = wanted.data;
  } else {
    for (const name of node.getAttributeNames())
      if (name !== "open" && !wanted.hasAttribute(name)) node.removeAttribute(name);
    for (const { name, value } of wanted.attributes)
      if (name !== "open" && node.getAttribute(name) !== value) node.setAttribute(name, value);
    updateChildren(node, [...wanted.childNodes]);
  }
}

function updateChildren(parent, wanted) {
  const present = [...parent.childNodes];
  wanted.forEach((node, i) => (present[i] ? update(present[i], node) : parent.append(node)));
  present.slice(wanted.length).forEach((node) => node.remove());
}

// Makes these the content of the element with that id.
export function show(id, ...children) {
  updateChildren(byId(id), [...element("div", {}, ...children).childNodes]);
}
