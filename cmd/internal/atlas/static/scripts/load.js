/**
 * Fetches one of the Atlas's pages. It uses XMLHttpRequest, because the content security policy forbids scripts to parse text as markup.
 * @param {string} url
 * @param {Record<string, string>} [headers]
 * @returns {Promise<Document | null>} null if the request failed
 */
export function load(url, headers = {}) {
  return new Promise((resolve) => {
    const request = new XMLHttpRequest();
    request.open("GET", url);
    request.responseType = "document";
    for (const [name, value] of Object.entries(headers)) request.setRequestHeader(name, value);
    request.onloadend = () => resolve(request.status === 200 ? request.responseXML : null);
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
