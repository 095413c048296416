// The keyboard's cursor. A column is one stop for Tab, in which the arrows reach each row and the names in it.

/** @param {Element} rows */
export const cursorOf = (rows) => rows.querySelector(".cursor");

/**
 * @param {Element} rows
 * @param {Element} target A row, or a name in one.
 */
export function putCursor(rows, target) {
  cursorOf(rows)?.classList.remove("cursor");
  target.classList.add("cursor");
  rows.ariaActiveDescendantElement = target.closest(".row");
}

/**
 * @param {Element} rows
 * @param {Element} row
 */
export function isInSight(rows, row) {
  const [frame, { top, bottom }] = [rows, row].map((each) => each.getBoundingClientRect());
  return bottom > frame.top && top < frame.bottom;
}

/** @param {Element | null | undefined} row */
export function reveal(row) {
  const rows = row?.closest(".rows");
  if (row && rows) rows.scrollTop += row.getBoundingClientRect().top - rows.getBoundingClientRect().top - rows.clientHeight / 4;
}

/** @param {Element} rows */
const shownRows = (rows) => [...rows.querySelectorAll(".row:not([hidden])")];

/** @param {Element} rows Its cursor, which is first brought along if the rows have scrolled away from it. */
function settledCursor(rows) {
  const cursor = cursorOf(rows);
  if (cursor && isInSight(rows, cursor)) return cursor;
  const start = [...rows.querySelectorAll(".row.marked"), ...shownRows(rows)].find((row) => isInSight(rows, row));
  if (start) putCursor(rows, start);
  return start;
}

/**
 * @param {HTMLElement} rows
 * @param {KeyboardEvent} event
 */
function press(rows, event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.shiftKey) return;
  /** @type {Record<string, number | undefined>} */
  const across = { ArrowLeft: -1, ArrowRight: 1, Enter: 0, " ": 0 };
  const pageful = Math.ceil(rows.clientHeight / 24);
  /** @type {Record<string, number | undefined>} */
  const down = { ArrowUp: -1, ArrowDown: 1, PageUp: -pageful, PageDown: pageful, Home: -Infinity, End: Infinity };
  const step = across[event.key] ?? down[event.key];
  const cursor = step !== undefined && settledCursor(rows);
  const row = cursor && cursor.closest(".row");
  if (!row) return;
  event.preventDefault();
  if (step === 0) return cursor.dispatchEvent(new Event("click", { bubbles: true }));
  const stops = event.key in across ? [row, ...row.querySelectorAll(".value, .symbol")] : shownRows(rows);
  const target = stops[Math.max(0, Math.min(stops.length - 1, stops.indexOf(event.key in across ? cursor : row) + step))];
  putCursor(rows, target);
  target.scrollIntoView({ block: "nearest", inline: "nearest" });
}

/**
 * @param {HTMLElement} rows
 * @param {string} label
 */
export function withCursor(rows, label) {
  Object.assign(rows, { tabIndex: 0, role: "listbox", ariaLabel: label });
  rows.addEventListener("keydown", (event) => press(rows, event));
  rows.addEventListener("focus", () => rows.matches(":focus-visible") && settledCursor(rows));
  rows.addEventListener("click", ({ target }) => {
    const stop = /** @type {Element} */ (target).closest(".value, .symbol, .row");
    if (stop) putCursor(rows, stop);
  });
  return rows;
}
