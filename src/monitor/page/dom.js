// All that comes from the server enters the page through here, as text.

export const find = (selector) => document.querySelector(selector);

export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

// Leaves alone the children that have not changed, so that a selection, the focus or a tooltip outlasts a refresh.
export function update(parent, children) {
  children.forEach((child, index) => {
    const old = parent.children[index];
    if (!old) parent.append(child);
    else if (old.isEqualNode(child)) return;
    else if (child.tagName === "TR" && old.cloneNode().isEqualNode(child.cloneNode())) update(old, [...child.children]);
    else old.replaceWith(child);
  });
  while (parent.children.length > children.length) parent.lastElementChild.remove();
}
