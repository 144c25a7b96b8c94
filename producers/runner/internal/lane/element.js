// Finds the first element of a selector, and gets it ready for a purpose: "see", "click" or "fill". It returns a problem, or else
// the point to click. A selector is CSS, or text=WORDS for the innermost element that shows the words.
(selector, purpose, value) => {
  const visible = (e) => e.checkVisibility({ visibilityProperty: true }) && e.getClientRects().length > 0;
  let element;
  if (selector.startsWith("text=")) {
    const words = selector.slice("text=".length).replace(/^(["'])(.*)\1$/, "$2").toLowerCase();
    const shows = (e) => visible(e) && (e.innerText || e.value || "").toString().toLowerCase().includes(words);
    element = [...document.querySelectorAll("body *")].find((e) => shows(e) && ![...e.children].some(shows));
  } else {
    try {
      element = document.querySelector(selector);
    } catch {
      return { invalid: true };
    }
  }
  if (!element) return { problem: "is not on the page" };
  if (!visible(element)) return { problem: "is not visible" };
  if (purpose === "see") return {};
  if (element.matches(":disabled")) return { problem: "is disabled" };
  element.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });

  if (purpose === "fill") {
    element = element.control ?? element;
    if (element.matches("select, input:is([type=date], [type=time], [type=datetime-local], [type=month], [type=week], [type=color], [type=range])")) {
      element.value = [...(element.options ?? [])].find((option) => option.label === value)?.value ?? value;
      for (const type of ["input", "change"]) element.dispatchEvent(new Event(type, { bubbles: true }));
      return element.value === "" && value !== "" ? { problem: "does not take the value" } : { filled: true };
    }
    if (!element.matches(":read-write")) return { problem: "takes no text" };
    element.focus();
    if (element.select) element.select();
    else getSelection().selectAllChildren(element);
    return {};
  }

  const centre = () => {
    const box = element.getClientRects()[0];
    return [box.left + box.width / 2, box.top + box.height / 2];
  };
  const covered = () => {
    const hit = document.elementFromPoint(...centre());
    return !element.contains(hit) && hit?.closest("label")?.control !== element;
  };
  if (covered()) element.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
  if (covered()) return { problem: "is covered by another element" };
  const [x, y] = centre();
  return { x: x - visualViewport.offsetLeft, y: y - visualViewport.offsetTop };
}
