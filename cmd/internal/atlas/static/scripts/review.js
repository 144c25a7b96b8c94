// The review queue has its own scroll bar. Centre the current item in it.
const item = document.querySelector(".queue [aria-current]");
const queue = item?.closest("ol");
if (item instanceof HTMLElement && queue) queue.scrollTop = item.offsetTop - queue.clientHeight / 2;

// A note and an assessment are recorded only with a decision. Until then this tab keeps them as a draft, under the reviewer and the item.
const form = /** @type {HTMLFormElement | null} */ (document.querySelector("form.claim"));
const key = form?.dataset.draft ?? "";
const fields = /** @type {NodeListOf<HTMLTextAreaElement | HTMLSelectElement>} */ (document.querySelectorAll(".claim :is(textarea, select)"));
const values = () => JSON.stringify([...fields].map((field) => field.value));
const recorded = values();

function markDrafts() {
  for (const element of /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("[data-draft]"))) {
    element.classList.toggle("drafted", sessionStorage.getItem(element.dataset.draft ?? "") !== null);
  }
}

function restoreDraft() {
  const draft = JSON.parse(sessionStorage.getItem(key) ?? recorded);
  for (const [i, field] of fields.entries()) field.value = draft[i];
  markDrafts();
}

form?.addEventListener("input", () => {
  if (values() === recorded) sessionStorage.removeItem(key);
  else sessionStorage.setItem(key, values());
  markDrafts();
});

// A draft goes only once its decision is known to be stored.
const decided = document.querySelector("[data-recorded]")?.getAttribute("data-recorded");
if (decided) sessionStorage.removeItem(decided);
restoreDraft();
addEventListener("pageshow", restoreDraft);
