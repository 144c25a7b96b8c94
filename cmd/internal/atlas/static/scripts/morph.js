/** @param {Node} node */
const idOf = (node) => (node instanceof Element ? node.id : "");

/**
 * Makes a node like another by changing only what differs, so that the focus, the selection,
 * typed text and unfolded details are preserved.
 * @param {Node} node
 * @param {Node} wanted
 */
export function morph(node, wanted) {
  if (node.isEqualNode(wanted)) return;
  if (!(node instanceof Element && wanted instanceof Element)) {
    node.nodeValue = wanted.nodeValue;
    return;
  }
  // The server has left this content out, which says nothing about it.
  if (wanted.hasAttribute("data-omitted")) return;
  for (const name of new Set([...node.getAttributeNames(), ...wanted.getAttributeNames()])) {
    const value = wanted.getAttribute(name);
    if (name === "open" || value === node.getAttribute(name)) continue;
    if (value === null) node.removeAttribute(name);
    else node.setAttribute(name, value);
  }
  // What a script has added stays.
  for (const kept of node.querySelectorAll(":scope > [data-kept]")) wanted.append(kept.cloneNode(true));
  const wantedIds = new Set([...wanted.children].map(idOf));
  const byId = new Map([...node.children].map((child) => [child.id, child]));
  /** @type {ChildNode | null} */
  let next = node.firstChild;
  for (const child of [...wanted.childNodes]) {
    const id = idOf(child);
    // Remove the nodes whose ids are no longer wanted, so that they do not keep later nodes from matching.
    while (next && idOf(next) && !wantedIds.has(idOf(next))) next = removeAndAdvance(next);
    /** @type {ChildNode | null | undefined} */
    const match = id ? byId.get(id) : next && !idOf(next) && next.nodeName === child.nodeName ? next : null;
    if (!match) {
      node.insertBefore(child, next);
      continue;
    }
    while (next && next !== match && !idOf(next)) next = removeAndAdvance(next);
    if (next === match) next = match.nextSibling;
    else node.insertBefore(match, next);
    morph(match, child);
  }
  while (next) next = removeAndAdvance(next);
}

/** @param {ChildNode} node */
function removeAndAdvance(node) {
  const next = node.nextSibling;
  node.remove();
  return next;
}
