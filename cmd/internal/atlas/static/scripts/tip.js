// Shows a chart's tooltips at once. The browser's own appear only after a second.
const tip = /** @type {HTMLElement} */ (document.getElementById("tip"));

document.addEventListener("pointermove", ({ target, clientX, clientY, pointerType }) => {
  const mark = target instanceof SVGElement && pointerType === "mouse" ? target.closest("a") : null;
  const title = mark?.querySelector("title");
  if (mark && title) {
    // Remove the title element, or the browser would show its own tooltip too.
    mark.setAttribute("aria-label", title.textContent ?? "");
    title.remove();
  }
  const text = mark?.getAttribute("aria-label");
  tip.hidden = !text;
  if (!text) return;
  tip.textContent = text;
  tip.style.left = "0";
  tip.style.left = `${Math.max(4, Math.min(clientX + 12, innerWidth - tip.offsetWidth - 24))}px`;
  tip.style.top = `${Math.min(clientY + 16, innerHeight - tip.offsetHeight - 4)}px`;
});
addEventListener("scroll", () => (tip.hidden = true), { passive: true });
