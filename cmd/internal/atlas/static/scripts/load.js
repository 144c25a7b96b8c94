/**
 * Fetches one of the Atlas's pages. It uses XMLHttpRequest, because the content security policy forbids scripts to parse text as markup.
 * @param {string} url
 * @param {number} [status] the one that is expected
 * @returns {Promise<Document | null>} null if the answer has another status
 */
export function load(url, status = 200) {
  return new Promise((resolve) => {
    const request = new XMLHttpRequest();
    request.open("GET", url);
    request.responseType = "document";
    request.onloadend = () => resolve(request.status === status ? request.responseXML : null);
    request.send();
  });
}

/**
 * Returns the clicked link that matches a selector, or null if a modifier key or another button was used, as for a new tab.
 * @param {MouseEvent} click
 * @param {string} selector
 */
export function clickedLink(click, selector) {
  const modified = click.button !== 0 || click.ctrlKey || click.metaKey || click.shiftKey || click.altKey;
  return !modified && click.target instanceof Element ? click.target.closest(selector) : null;
}
