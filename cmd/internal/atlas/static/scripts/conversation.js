// Makes a conversation one scroll: it loads the pages of steps near the window, and unloads those far from it.
import { markFound } from "./found.js";
import { morph } from "./morph.js";
import { keepPlace, pages, readerPlace, returnTo, showStep } from "./place.js";
import { fetchMain, refresh } from "./refresh.js";

// These distances are in heights of the window.
const loadWithin = 1.5;
const unloadBeyond = 3;

/** @param {HTMLElement} page */
function distanceOf(page) {
  const { top, bottom } = page.getBoundingClientRect();
  return Math.max(top - innerHeight, -bottom, 0) / innerHeight;
}

/** @param {HTMLElement} page */
function unload(page) {
  page.style.height = `${page.getBoundingClientRect().height}px`;
  page.dataset.omitted = "";
  page.replaceChildren(page.children[0]);
}

let saving = 0;

/** Notes the reader's place in the browser's history, once they have stopped scrolling. */
function savePlace() {
  clearTimeout(saving);
  saving = setTimeout(() => history.replaceState(readerPlace(), ""), 150);
}

let loading = false;

async function loadNearPages() {
  while (!loading) {
    const nearest = pages().sort((x, y) => distanceOf(x) - distanceOf(y));
    nearest.slice(1).filter((page) => !("omitted" in page.dataset) && distanceOf(page) > unloadBeyond).forEach(unload);
    const page = nearest.find((page) => "omitted" in page.dataset);
    if (!page || distanceOf(page) > loadWithin) return;
    loading = true;
    const loaded = (await fetchMain({ page: page.dataset.page }))?.querySelector(`#${page.id}`);
    loading = false;
    if (!loaded) return;
    if (!("omitted" in page.dataset)) continue; // a live update was faster
    keepPlace(() => {
      morph(page, loaded);
      markFound(page);
    });
    savePlace();
  }
}

/**
 * Goes to where the reader was when they left this entry of the browser's history.
 * @param {import("./place.js").Place} place
 */
async function resume(place) {
  if (!document.getElementById(place.id)) await refresh(place);
  returnTo(place);
}

/** @param {string} id */
function scrollToStart(id) {
  const start = document.getElementById(id);
  const step = start?.closest(".step");
  if (step instanceof HTMLElement) showStep(step);
  else if (id === "end") start?.scrollIntoView({ block: "nearest" });
  else if (start && start.getBoundingClientRect().top > innerHeight * 0.6) start.scrollIntoView();
}

export async function openConversation() {
  const steps = document.getElementById("steps");
  if (!steps) return;
  // The browser would return to an offset, which means nothing while other pages are loaded than before.
  history.scrollRestoration = "manual";
  const linked = document.getElementById(location.hash.slice(1));
  if (history.state) await resume(history.state);
  else if (linked && !linked.closest(".step")) linked.scrollIntoView();
  else scrollToStart(linked?.id ?? steps.dataset.opensAt ?? "");
  addEventListener("popstate", ({ state }) => state && resume(state));
  addEventListener("scroll", savePlace);
  addEventListener("scroll", loadNearPages);
  document.addEventListener("refreshed", loadNearPages);
  loadNearPages();
}
