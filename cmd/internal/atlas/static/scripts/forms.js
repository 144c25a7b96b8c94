import { send } from "./load.js";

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

// A form is sent from here, so that a fault can be shown beside it with the input kept. A search and a decision take any input.
document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!(form instanceof HTMLFormElement) || form.matches(".search, .claim, [method=dialog]")) return;
  event.preventDefault();
  const fields = new URLSearchParams(/** @type {any} */ (new FormData(form, event.submitter)));
  const { pathname } = new URL(form.action);
  const answer = await (form.method === "post" ? send(pathname, fields) : send(`${pathname}?${fields}`));
  if (answer.status === 200) return location.assign(answer.responseURL);
  const problem = answer.responseXML?.getElementById("problem");
  if (!problem) return form.submit(); // the browser then shows what is wrong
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
