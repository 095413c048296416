// The bar of passes, and the column that each opens, with what it added and removed.

import { column, irRow } from "./columns.js";
import { cursorOf, putCursor, reveal } from "./cursor.js";
import { difference } from "./difference.js";
import { page } from "./functions.js";
import { counted, element } from "./page.js";

/** @typedef {ReturnType<typeof difference>} Changes */

/** @type {(changes: Changes, kind: string) => number} */
const countOf = (changes, kind) => changes.filter(({ change }) => change === kind).length;

/**
 * @param {string} title
 * @param {Changes} changes
 */
function stageColumn(title, changes) {
  const rows = changes.map(({ row, change }) => irRow(row, change));
  const count = changes.filter(({ row, change }) => row.value && change !== "removed").length;
  const made = column(title, counted(count, "instruction"), rows);
  const list = /** @type {HTMLElement} */ (made.querySelector(".rows"));
  const isChanged = (/** @type {number} */ index) => (changes[index]?.change ?? "kept") !== "kept";
  const starts = [...changes.keys()].filter((index) => isChanged(index) && !isChanged(index - 1));

  const box = Object.assign(element("input", ""), { type: "checkbox" });
  const showRemoved = (/** @type {boolean} */ wanted) => {
    box.checked = wanted;
    for (const row of rows) row.hidden = !wanted && row.matches(".removed");
  };
  box.onchange = () => showRemoved(box.checked);
  showRemoved(false);

  const progress = Object.assign(element("span", "progress faint", counted(starts.length, "change")), { role: "status" });
  /** @param {number} direction */
  const jump = (direction) => {
    const cursor = cursorOf(list)?.closest(".row");
    const at = rows.findIndex((row) => row === cursor);
    const index = direction > 0 ? (starts.find((start) => start > at) ?? starts[0]) : (starts.findLast((start) => start < at) ?? starts.at(-1));
    if (index === undefined) return;
    showRemoved(true);
    putCursor(list, rows[index]);
    reveal(rows[index]);
    progress.textContent = `change ${starts.indexOf(index) + 1} of ${starts.length}`;
  };
  /** @type {(text: string, label: string, key: string, direction: number) => HTMLElement} */
  const button = (text, label, key, direction) =>
    Object.assign(element("button", "", text), { ariaLabel: label, title: `${label} (${key})`, onclick: () => jump(direction) });
  const toggle = countOf(changes, "removed") > 0 && element("label", "", box, "Removed rows");
  const tools = [button("↑", "Previous change", "p", -1), button("↓", "Next change", "n", 1), progress, toggle];
  if (starts.length > 0) list.before(element("div", "tools", tools));
  return { made, list, jump };
}

/** @param {string[]} idle The names of passes that changed nothing. */
function fold(idle) {
  const summary = element("summary", "", counted(idle.length, "no-op"));
  return Object.assign(element("details", "idle faint", summary, idle.join(", ")), { title: `No change: ${idle.join(", ")}` });
}

/**
 * A button for each pass that changed the function. The last one's column starts open.
 * @param {Explained} shown
 * @param {Element} source The column that those of the passes follow.
 * @param {(opened: Element) => void} highlight
 */
export function passesOf(shown, source, highlight) {
  const { stages, compiled } = shown;
  const changes = stages.map((_, position) => difference(shown, position));
  /** @type {ReturnType<typeof stageColumn>[]} Each is made when it is first opened. */
  const columns = [];
  let latest = stages.length - 1;
  const isOpen = (/** @type {number} */ position) => columns[position]?.made.isConnected ?? false;

  /** @param {number} position */
  function open(position) {
    const title = `IR ${position === 0 ? "from the" : "after"} ${page.passes[stages[position].step]}`;
    const opened = (columns[position] ??= stageColumn(title, changes[position]));
    (columns.findLast((_, other) => other < position && isOpen(other))?.made ?? source).after(opened.made);
    buttons[position].ariaPressed = "true";
    latest = position;
    return opened;
  }

  /** @param {number} position It opens at what is highlighted, or else at a change. */
  function inspect(position) {
    const opened = open(position);
    opened.jump(1);
    highlight(opened.made);
    opened.made.scrollIntoView({ inline: "nearest" });
    return opened;
  }

  /** @param {number} position */
  function close(position) {
    columns[position]?.made.remove();
    buttons[position].ariaPressed = "false";
  }

  /** The column that keys act on: the one with the focus, or else the last to be opened. */
  function active() {
    const focused = columns.findIndex((each) => each?.made.contains(document.activeElement));
    return focused >= 0 ? focused : latest;
  }

  const buttons = stages.map(({ step }, position) => {
    const [added, removed] = ["added", "removed"].map((kind) => countOf(changes[position], kind));
    const counts = [added > 0 && element("span", "added", `+${added}`), removed > 0 && element("span", "removed", `−${removed}`)];
    const onclick = () => void (isOpen(position) ? close(position) : inspect(position));
    return Object.assign(element("button", "pass", page.passes[step], counts), { ariaPressed: "false", onclick });
  });
  open(latest);

  return {
    bar: stages.flatMap(({ step }, position) => {
      const idle = page.passes.slice(step + 1, stages[position + 1]?.step ?? (compiled ? page.passes.length : step + 1));
      return idle.length > 0 ? [buttons[position], fold(idle)] : [buttons[position]];
    }),
    /** @param {number} direction */
    jump(direction) {
      const position = active();
      const { list, jump } = isOpen(position) ? columns[position] : open(position);
      jump(direction);
      list.focus();
    },
    /** @param {number} direction Puts a neighbouring pass in the place of the active one. */
    turn(direction) {
      const position = active();
      if (!stages[position + direction]) return;
      close(position);
      inspect(position + direction).list.focus();
    },
  };
}
