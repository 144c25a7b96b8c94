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

/** @param {Event} event */
function closeOtherMenus({ target }) {
  for (const menu of document.querySelectorAll(".menu[open]")) {
    if (target instanceof Node && !menu.contains(target)) menu.removeAttribute("open");
  }
}
document.addEventListener("click", closeOtherMenus);
document.addEventListener("focusin", closeOtherMenus);
