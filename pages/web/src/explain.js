// `sidle explain`: showing the function that the address names, and highlighting across its columns.

import { filter, menu, notice, notify, setChosen } from "./chooser.js";
import { codeColumn, mapsColumn, noteColumn, removalNote, rowOf, sourceColumn, valueOf } from "./columns.js";
import { isInSight, putCursor, reveal } from "./cursor.js";
import { byName, containing, functionAt, hashOf, isIr, linesOf, linksTo, meantBy, ownersOf, page, percentDecoded, written } from "./functions.js";
import { counted, element } from "./page.js";
import { passesOf } from "./passes.js";

const passBar = Object.assign(element("nav", ""), { ariaLabel: "Passes" });
const board = element("main", "");
const [[fileName]] = page.files;

const KEYS = {
  "Tab": "The next control or column",
  "↑ ↓": "Another row of a column",
  "← →": "A value or a function in the row",
  "Enter": "Follow it",
  "n p": "The next or previous change",
  "] [": "The next or previous pass",
  "/": "Filter the functions",
  "Esc": "Clear",
};

/** @type {Explained | undefined} None if the address names none. */
let current;
/** @type {ReturnType<typeof passesOf> | undefined} */
let passes;
/** @type {Map<string, Row>} The row that first defines each value of the current function. */
let definitions;
/** @type {Row | null} What was clicked. A source line has no value. */
let selection = null;

/** @param {string} name */
const originalOf = (name) => current?.compiled?.originals[name] ?? name;
/** @param {string} name */
const definitionOf = (name) => definitions.get(originalOf(name));
/** @type {(a: Line, b: Line) => boolean} */
const sameLine = (a, b) => a[0] === b[0] && a[1] === b[1];

/**
 * @param {Explained} chosen
 * @param {Line} [start] The line to scroll to.
 */
function show(chosen, start = linesOf(chosen)[0]) {
  // The focus must not be lost with the element that has it.
  const takesFocus = [board, notice, filter, passBar].some((part) => part.contains(document.activeElement));
  [current, selection] = [chosen, null];
  definitions = new Map(chosen.rows.toReversed().map((row) => [row.value ?? "", row]));
  document.title = `${chosen.name}, ${fileName}: sidle explain`;
  setChosen(chosen);
  const [source, { compiled }] = [sourceColumn(chosen), chosen];
  board.replaceChildren(source, ...(compiled ? [codeColumn(compiled), mapsColumn(compiled, definitionOf)] : [removalNote(chosen)]));
  passes = passesOf(chosen, source, highlight);
  passBar.replaceChildren(...passes.bar);

  const rows = /** @type {HTMLElement} */ (source.querySelector(".rows"));
  const line = start && [...rows.querySelectorAll(".line")].find((each) => sameLine(rowOf.get(each)?.lines[0] ?? [0, 0], start));
  if (line) putCursor(rows, line);
  reveal(line);
  if (takesFocus) rows.focus();
}

/**
 * @param {Explained} chosen
 * @param {Line} [start]
 */
function visit(chosen, start) {
  location.hash = hashOf(chosen);
  show(chosen, start);
}

/**
 * Says that a link names no function, or several.
 * @param {string} name
 * @param {Explained[]} meant
 */
function showChoice(name, meant) {
  [current, passes, selection] = [undefined, undefined, null];
  document.title = `${fileName}: sidle explain`;
  setChosen(undefined);
  passBar.replaceChildren();
  const alike = containing(name.replace(/<.*/, "").split(/::|\./).findLast(Boolean) ?? name);
  const reason = !isIr && "The page has only the functions, and the instances of generic ones, that the program calls.";
  board.replaceChildren(
    meant.length > 0
      ? noteColumn(`“${name}” names ${counted(meant.length, "function")}`, linksTo(meant))
      : noteColumn(`No function is named “${name}”`, reason, alike.length > 0 && " These have similar names:", linksTo(alike)),
  );
}

function followAddress() {
  const withCode = [byName.get("user.main"), byName.get("main"), ...written].find((each) => each?.compiled);
  const name = percentDecoded(location.hash.slice(1));
  const meant = location.hash === "" ? [withCode ?? written[0] ?? page.functions[0]] : meantBy(name);
  if (meant.length !== 1) return showChoice(name, meant);
  history.replaceState(null, "", hashOf(meant[0]));
  if (meant[0] !== current) show(meant[0]);
}

/**
 * Marks what belongs to the selection in one column, and brings some of that into view.
 * @param {Element} within
 */
function highlight(within) {
  const family = selection?.value && originalOf(selection.value);
  const lines = selection?.lines ?? [];
  const marked = [...within.querySelectorAll(".row")].filter((made) => {
    const row = rowOf.get(made);
    const byValue = family && !made.matches(".line");
    const belongs = byValue ? originalOf(row?.value ?? "") === family : row?.lines.some((a) => lines.some((b) => sameLine(a, b)));
    return made.classList.toggle("marked", Boolean(belongs)) && !made.matches("[hidden]");
  });
  for (const token of within.querySelectorAll(".value")) {
    token.classList.toggle("marked", originalOf(valueOf(token)) === family);
  }
  const rows = within.querySelector(".rows");
  const targets = marked.length > 0 ? marked : [...within.querySelectorAll(".row:not([hidden]) .marked")];
  if (rows && !targets.some((row) => isInSight(rows, row))) reveal(targets[0]);
}

/** @param {Row | null} row */
function select(row) {
  selection = row;
  for (const each of board.children) highlight(each);
}

/** @param {Row} row A line of the user's that gave the current function nothing. */
function clickOtherLine(row) {
  const [[, line]] = row.lines;
  const owners = ownersOf(line);
  const isHere = owners.some((each) => each === current);
  if (owners.length === 1 && !isHere) visit(owners[0], row.lines[0]);
  select(row);
  if (owners.length > 1 && !isHere) {
    notify(`Line ${line} is in ${counted(owners.length, "function")}:`, linksTo(owners));
    notice.querySelector("a")?.focus();
  } else if (!board.querySelector(".line.used.marked")) {
    notify(`No instruction comes from line ${line}.`);
  }
}

/** @param {Element} target */
function click(target) {
  const [text, made] = [target.textContent ?? "", target.closest(".row")];
  const row = made && rowOf.get(made);
  notify();
  if (!row) return target.closest(".tools") || select(null);
  const callee = target.matches(".symbol") && functionAt(text);
  if (callee && callee !== current) return visit(callee);
  if (target.matches(".value") || made.matches(".pointer")) {
    const value = target.matches(".value") ? valueOf(target) : row.text;
    return select({ text, value, lines: definitionOf(value)?.lines ?? [] });
  }
  if (row === selection) return select(null);
  return made.matches(".line:not(.used)") && row.lines[0][0] === 0 ? clickOtherLine(row) : select(row);
}

/** Takes the notice away, and leaves the focus on the columns if it was there. */
function dismiss() {
  const hadFocus = [notice, filter].some((part) => part.contains(document.activeElement));
  setChosen(current);
  if (hadFocus) /** @type {HTMLElement | null} */ (board.querySelector(".rows"))?.focus();
}

/** @param {KeyboardEvent} event Every key that has no meaning here is left to the browser. */
function shortcut(event) {
  if (event.key === "Escape") {
    const help = document.querySelector(".keys[open]");
    if (help) help.removeAttribute("open");
    else if (notice.hasChildNodes() || filter.value) dismiss();
    else select(null);
  }
  // Some keyboards need AltGr for a bracket, and that may come as Ctrl and Alt.
  const isChord = (event.ctrlKey || event.altKey || event.metaKey) && !event.getModifierState("AltGraph");
  if (isChord || event.target === filter || event.target === menu) return;
  const action = new Map([
    ["/", () => filter.focus()],
    ["n", () => passes?.jump(1)],
    ["p", () => passes?.jump(-1)],
    ["]", () => passes?.turn(1)],
    ["[", () => passes?.turn(-1)],
  ]).get(event.key);
  if (action) event.preventDefault();
  action?.();
}

function start() {
  const meanings = Object.entries(KEYS).flatMap(([keys, meaning]) => [
    element("dt", "", keys.split(" ").map((key) => element("kbd", "", key))),
    element("dd", "", meaning),
  ]);
  const title = [element("h1", "", fileName), element("code", "faint", page.options.join(" "))];
  const hint = element("span", "hint faint", "Click a line, a value or a pass.");
  const help = element("details", "keys", element("summary", "", "Keys"), element("dl", "panel", meanings));
  document.body.append(element("header", "", title, menu, filter, notice, hint, help), passBar, board);
  if (page.functions.length === 0) return board.append(element("p", "", "This file defines no function."));

  // A click that ends a drag is the user selecting text.
  board.addEventListener("click", ({ target, isTrusted }) => {
    if (!isTrusted || getSelection()?.type !== "Range") click(/** @type {Element} */ (target));
  });
  // A link to the function on show changes no address.
  notice.addEventListener("click", ({ target }) => target instanceof HTMLAnchorElement && target.hash === location.hash && dismiss());
  addEventListener("keydown", shortcut);
  addEventListener("hashchange", followAddress);
  followAddress();
}

start();
