// A key clicks or focuses the element whose data-key names it. If there is none, j and k move through the rows.
const fields = "input:not([type=checkbox]), textarea, select";

/** @param {number} by */
function move(by) {
  const rows = /** @type {HTMLElement[]} */ ([...document.querySelectorAll("[data-row]")]);
  const at = rows.findIndex((row) => row.contains(document.activeElement));
  const covered = parseFloat(getComputedStyle(document.documentElement).scrollPaddingTop);
  const inView = (/** @type {HTMLElement} */ row) => row.getBoundingClientRect().bottom > covered && row.getBoundingClientRect().top < innerHeight;
  // If the focused row has been scrolled out of view, continue from the first visible row.
  const row = at >= 0 && inView(rows[at]) ? rows[at + by] : rows.find((row) => row.getBoundingClientRect().bottom > covered);
  row?.focus({ preventScroll: true });
  row?.scrollIntoView({ block: "nearest" });
}

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (!(target instanceof HTMLElement) || event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) return;
  const menu = document.querySelector(".menu[open]");
  if (key === "Escape" && menu) {
    menu.removeAttribute("open");
    menu.querySelector("summary")?.focus();
    return;
  }
  if (target.matches(fields)) {
    // Keyboard shortcuts work again once the field loses the focus.
    if (key === "Escape") target.blur();
    return;
  }
  const named = document.querySelector(`[data-key="${CSS.escape(key)}"]`);
  if (named instanceof HTMLElement) {
    // A key that is held down must not decide several items in a row.
    if (named.matches(fields)) named.focus();
    else if (!event.repeat) named.click();
  } else if (key === "j" || key === "k") {
    if (!document.querySelector(".claim")) move(key === "j" ? 1 : -1);
  } else if (key === "b") {
    // The event that the address names comes first, and then one that is cited.
    const links = [".effect.aimed", ".result.aimed", ".aimed .links", ".cites", ".links"].map((within) => target.closest(".step")?.querySelector(`${within} .bytes`));
    /** @type {HTMLElement | null | undefined} */ (links.find(Boolean))?.click();
  } else {
    return;
  }
  event.preventDefault();
});
