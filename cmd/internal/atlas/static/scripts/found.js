/**
 * Highlights the text that was searched for.
 * @param {Node} [unfold] holds the matches to unfold. A live update passes none, because the reader may have folded a match again.
 */
export function markFound(unfold) {
  const steps = document.getElementById("steps");
  const searched = steps?.dataset.found;
  if (!steps || !searched || !CSS.highlights) return;
  const pattern = new RegExp(searched.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "gi");
  const found = new Highlight();
  const texts = document.createTreeWalker(steps, NodeFilter.SHOW_TEXT);
  for (let text; (text = texts.nextNode()) && found.size < 5000; ) {
    if (text.parentElement?.closest(".links")) continue;
    for (const { index, 0: match } of text.nodeValue?.matchAll(pattern) ?? []) {
      found.add(new StaticRange({ startContainer: text, startOffset: index, endContainer: text, endOffset: index + match.length }));
      const fold = text.parentElement?.closest(".clamp")?.querySelector("input");
      if (fold && unfold?.contains(fold)) fold.checked = true;
    }
  }
  CSS.highlights.set("found", found);
}
