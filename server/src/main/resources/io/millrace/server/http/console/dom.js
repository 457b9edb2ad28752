// Every node is made here, and a string always becomes a text node. The page's policy forbids parsing markup at all.

/** h('a.button', {href}, 'text'). Attributes are optional; one named onsomething is a listener. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split('.');
  const element = document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  return fill(element, rest);
}

export function svg(tag, ...rest) {
  return fill(document.createElementNS('http://www.w3.org/2000/svg', tag), rest);
}

function fill(element, rest) {
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith('on')) element[name] = value;
    else if (isPresent(value)) element.setAttribute(name, value);
  }
  element.append(...rest.flat().filter(isPresent));
  return element;
}

const isPresent = value => value != null && value !== false;

const keyOf = node => node.dataset?.key;

/**
 * Makes the parent's children look like these, by changing the nodes that are there. So a refresh leaves focus, selection
 * and a click under way alone. A child with a `data-key` keeps its node wherever it moves.
 */
export function patch(parent, children) {
  const old = [...parent.childNodes];
  const byKey = new Map(old.filter(keyOf).map(node => [keyOf(node), node]));
  const nodes = children.filter(isPresent).map((child, index) => {
    const match = keyOf(child) ? byKey.get(keyOf(child)) : old[index];
    byKey.delete(keyOf(child));
    return match?.nodeName === child.nodeName && keyOf(match) === keyOf(child) ? update(match, child) : child;
  });
  for (const node of old) if (!nodes.includes(node)) node.remove();
  if (nodes.every((node, index) => node === parent.childNodes[index])) return;

  // A node loses focus when it is moved, so the others move around that one.
  const focused = nodes.findIndex(node => node.contains(document.activeElement));
  nodes[focused]?.before(...nodes.slice(0, focused));
  parent.append(...nodes.slice(focused + 1));
}

function update(node, model) {
  if (node.nodeType === Node.TEXT_NODE) {
    if (node.data !== model.data) node.data = model.data;
    return node;
  }
  for (const name of node.getAttributeNames()) if (!model.hasAttribute(name)) node.removeAttribute(name);
  for (const {name, value} of model.attributes) {
    // The page's policy allows a style to be set only as a property.
    if (name === 'style') node.style.cssText = value;
    else if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  }
  node.onclick = model.onclick;
  patch(node, [...model.childNodes]);
  return node;
}
