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
    if (name.startsWith('on')) element.addEventListener(name.slice(2), value);
    else if (isPresent(value)) element.setAttribute(name, value);
  }
  element.append(...rest.flat().filter(isPresent));
  return element;
}

const isPresent = value => value != null && value !== false;

/** Replaces only the children that differ, so that a refresh leaves focus, selection and a click under way alone. */
export function patch(parent, children) {
  children.forEach((child, index) => {
    const old = parent.children[index];
    if (!old) parent.append(child);
    else if (old.isEqualNode(child)) return;
    else if (child.tagName === 'TR') patch(old, [...child.children]);
    else old.replaceWith(child);
  });
  while (parent.children.length > children.length) parent.lastElementChild.remove();
}
