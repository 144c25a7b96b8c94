import { clickedLink } from "./load.js";
import { showStep } from "./place.js";

/**
 * Follows a link to an event without loading the page again, if the event is on it.
 * @param {MouseEvent} click
 */
export function jumpWithinPage(click) {
  const href = clickedLink(click, 'a[href*="?event="]:not([data-afresh])')?.getAttribute("href");
  const url = new URL(href ?? "", location.href);
  const id = url.hash.slice(1);
  if (!href || url.pathname !== location.pathname) return;
  const event = document.getElementById(id);
  // A browser loads nothing for a link to the present address, though the event may no longer be loaded.
  if (!event && url.search === location.search) {
    click.preventDefault();
    history.replaceState(null, "", url);
    location.reload();
  }
  if (!event) return;
  click.preventDefault();
  document.querySelector("dialog")?.close();
  // The URL keeps the page's filters, so that the next update shows the same steps.
  const here = new URL(location.href);
  here.searchParams.delete("page");
  here.searchParams.set("event", id);
  here.hash = id;
  history.replaceState(null, "", here);
  for (const other of document.querySelectorAll(".aimed")) other.classList.remove("aimed");
  event.classList.add("aimed");
  showStep(/** @type {HTMLElement} */ (event.closest(".step")));
}
