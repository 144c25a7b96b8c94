// Knows where the reader of a conversation is, and keeps them there while the page changes.

/**
 * @typedef {object} Place
 * @property {string} id the element that the reader is at: a step, a page of steps that is not loaded, "end" or "main"
 * @property {number} top its distance from the top of the window
 * @property {string} page the number of the page of steps that is nearest, or "last"
 * @property {number} [index] a step's index on that page
 */

/** Returns the pages of steps, loaded or not. */
export const pages = () => /** @type {HTMLElement[]} */ ([...document.querySelectorAll("#steps > [data-page]")]);

/** @returns {Place | null} null on a page without a conversation */
export function readerPlace() {
  const end = document.getElementById("end")?.getBoundingClientRect().top;
  if (end === undefined) return null;
  // At the top of a short conversation, new steps first fill the window.
  if (end <= innerHeight + 8) return { id: "end", top: scrollY > 0 ? end : innerHeight - 24, page: "last" };
  const covered = parseFloat(getComputedStyle(document.documentElement).scrollPaddingTop);
  const inView = (/** @type {Element} */ element) => element.getBoundingClientRect().bottom > covered && element.getBoundingClientRect().top < innerHeight;
  const step = [...document.querySelectorAll("#steps .step")].find(inView);
  const page = step?.parentElement ?? pages().find(inView);
  const inSteps = page && scrollY > 0 && page.getBoundingClientRect().top < innerHeight / 2;
  const at = inSteps || (page && page !== pages()[0]) ? (step ?? page) : /** @type {HTMLElement} */ (document.getElementById("main"));
  const index = at === step ? [...(page?.children ?? [])].indexOf(step) : undefined;
  return { id: at.id, top: at.getBoundingClientRect().top, page: page?.dataset.page ?? "1", index };
}

/** @param {Place | null} place */
export function returnTo(place) {
  if (!place) return;
  // A step gets another id when a better source of the session arrives.
  const at = document.getElementById(place.id) ?? document.getElementById(`page-${place.page}`)?.children[place.index ?? 0];
  const moved = (at?.getBoundingClientRect().top ?? place.top) - place.top;
  if (Math.abs(moved) >= 1) scrollBy(0, moved);
}

/**
 * Changes the page without moving what the reader sees. A reader at the end stays at the end.
 * @param {() => void} change
 */
export function keepPlace(change) {
  const place = readerPlace();
  change();
  returnTo(place);
}

/** @param {HTMLElement} step */
export function showStep(step) {
  step.focus({ preventScroll: true });
  step.scrollIntoView({ block: step.offsetHeight < innerHeight / 2 ? "center" : "start" });
}
