// What both pages use.

/** @returns {any} What the command put in the page. */
export function pageData() {
  return JSON.parse(document.getElementById("data")?.textContent ?? "");
}

/**
 * Adds children one at a time, as there may be more than a call can take. A string becomes a text node.
 * @template {Element} E
 * @param {E} parent
 * @param {(Child | Child[])[]} children
 * @returns {E}
 */
export function fill(parent, children) {
  for (const child of children.flat()) if (child) parent.append(child);
  return parent;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {(Child | Child[])[]} children
 */
export function element(tag, className, ...children) {
  return fill(Object.assign(document.createElement(tag), { className }), children);
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}
