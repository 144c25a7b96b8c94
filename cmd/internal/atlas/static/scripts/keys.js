// A key presses, or puts the focus in, the element that names it in data-key. j and k otherwise move through rows.
const fields = "input:not([type=checkbox]), textarea, select";

/** @param {number} by */
function move(by) {
  const rows = /** @type {HTMLElement[]} */ ([...document.querySelectorAll("[data-row]")]);
  const at = rows.findIndex((row) => row.contains(document.activeElement));
  const covered = parseFloat(getComputedStyle(document.documentElement).scrollPaddingTop);
  const inView = (/** @type {HTMLElement} */ row) => row.getBoundingClientRect().bottom > covered && row.getBoundingClientRect().top < innerHeight;
  // Whoever has scrolled away from the focus goes on from what they see.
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
    // Leaving a field gives the keys back.
    if (key === "Escape" || (key === "Enter" && target.matches(".claim input"))) target.blur();
    return;
  }
  const named = document.querySelector(`[data-key="${CSS.escape(key)}"]`);
  if (named instanceof HTMLElement) {
    // A key that is held down must not decide a run of items.
    if (named.matches(fields)) named.focus();
    else if (!event.repeat) named.click();
  } else if (key === "j" || key === "k") {
    if (!document.querySelector(".claim")) move(key === "j" ? 1 : -1);
  } else if (key === "b") {
    /** @type {HTMLElement | null | undefined} */ (target.closest(".step")?.querySelector("[data-drawer]"))?.click();
  } else {
    return;
  }
  event.preventDefault();
});
