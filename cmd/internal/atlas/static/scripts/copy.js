// A button with data-copy copies the text of the element before it.
document.addEventListener("click", async ({ target }) => {
  const source = target instanceof HTMLElement && target.matches("[data-copy]") ? target.previousElementSibling : null;
  if (!source || !(target instanceof HTMLElement)) return;
  try {
    await navigator.clipboard.writeText(source.textContent ?? "");
    target.textContent = "Copied";
  } catch {
    // The browser may refuse the clipboard. The reader can then copy the selection.
    getSelection()?.selectAllChildren(source);
    target.textContent = "Selected";
  }
  setTimeout(() => (target.textContent = "Copy"), 2000);
});
