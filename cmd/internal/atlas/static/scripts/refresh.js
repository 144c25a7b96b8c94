// Fetches the page again, and changes what differs.
import { markFound } from "./found.js";
import { load } from "./load.js";
import { morph } from "./morph.js";
import { keepPlace, pages, readerPlace } from "./place.js";

/**
 * Fetches the present address. In a conversation, the answer has the page of steps at a place.
 * @param {{ page?: string, id?: string } | null} place
 */
export async function fetchMain(place) {
  const url = new URL(location.href);
  if (place?.page) url.searchParams.set("at", place.page);
  if (place?.id) url.searchParams.set("step", place.id);
  return (await load(url.href))?.querySelector("main");
}

/** @returns {Promise<boolean>} whether the page could be fetched */
export async function refresh(place = readerPlace()) {
  const address = location.href;
  const fresh = await fetchMain(place);
  if (!fresh) return false;
  // The other pages of steps that are loaded may have changed too. They are at most the two next to the reader's.
  for (const page of pages().filter((page) => !("omitted" in page.dataset))) {
    const omitted = fresh.querySelector(`#${page.id}[data-omitted]`);
    const loaded = omitted && (await fetchMain({ page: page.dataset.page }))?.querySelector(`#${page.id}`);
    if (omitted && !loaded) return false;
    if (loaded) omitted.replaceWith(loaded);
  }
  if (address !== location.href) return true;
  keepPlace(() => morph(/** @type {HTMLElement} */ (document.querySelector("main")), fresh));
  markFound();
  document.dispatchEvent(new Event("refreshed"));
  return true;
}
