import { load } from "./load.js";

// Leave empty fields out of the URL, which people share.
document.addEventListener("formdata", ({ formData }) => {
  for (const name of new Set(formData.keys())) {
    if (formData.getAll(name).every((value) => value === "")) formData.delete(name);
  }
});

// A split date defines both sides of a comparison, so choosing a side clears the date.
document.addEventListener("change", ({ target }) => {
  if (target instanceof HTMLSelectElement && ["left", "right"].includes(target.name) && target.form) target.form.split.value = "";
});

// A form that chooses what a page shows is tried first, so that a fault can be shown beside it, with the input kept.
document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!(form instanceof HTMLFormElement) || form.method !== "get" || form.matches(".search")) return;
  event.preventDefault();
  const url = new URL(form.action);
  url.hash = "";
  url.search = new URLSearchParams(/** @type {any} */ (new FormData(form, event.submitter))).toString();
  const problem = (await load(url.href, 400))?.getElementById("problem");
  if (!problem) return location.assign(url);
  form.querySelector("#problem")?.remove();
  problem.className = "notice bad";
  problem.role = "alert";
  problem.dataset.kept = "";
  form.append(problem);
  problem.scrollIntoView({ block: "nearest" });
});

// After Back, a browser fills the fields with what was typed last, which belongs to the page that came next.
addEventListener("pageshow", ({ persisted }) => {
  const [entry] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
  if (!persisted && entry?.type !== "back_forward") return;
  // The browser does that after this event.
  setTimeout(() => [...document.forms].filter((form) => form.method === "get").forEach((form) => form.reset()));
});

/** @param {Event} event */
function closeOtherMenus({ target }) {
  for (const menu of document.querySelectorAll(".menu[open]")) {
    if (target instanceof Node && !menu.contains(target)) menu.removeAttribute("open");
  }
}
document.addEventListener("click", closeOtherMenus);
document.addEventListener("focusin", closeOtherMenus);
