// `sidle explain`: choosing a function and its passes, and highlighting across the columns.

import { codeColumn, difference, linesOf, mapsColumn, page, rowOf, sourceColumn, stageColumn, valueOf } from "./columns.js";
import { counted, element, fill } from "./page.js";

const chooser = element("select", "");
const passBar = element("nav", "");
const board = element("main", "");

/** @type {Explained} */
let current;
/** @type {Map<string, Row>} The row that first defines each value of the current function. */
let definitions;
/** @type {Row | null} What was clicked. A source line has no value. */
let selection = null;

/** @param {string} name */
const originalOf = (name) => current.compiled?.originals[name] ?? name;
/** @param {string} name */
const definitionOf = (name) => definitions.get(originalOf(name));
/** @type {(a: Line, b: Line) => boolean} */
const sameLine = (a, b) => a[0] === b[0] && a[1] === b[1];

/** The first and last line of each function that the user wrote. */
const extents = new Map(
  page.functions.flatMap((each) => {
    const own = linesOf(each).filter(([file]) => file === 0).map(([, line]) => line).sort((a, b) => a - b);
    return own.length > 0 ? [/** @type {const} */ ([each, { first: own[0], last: own[own.length - 1] }])] : [];
  }),
);
const written = [...extents].sort(([, a], [, b]) => a.first - b.first).map(([each]) => each);

/** @param {Explained} chosen */
function show(chosen) {
  current = chosen;
  selection = null;
  definitions = new Map(chosen.rows.toReversed().map((row) => [row.value ?? "", row]));
  chooser.value = chosen.name;
  if (named(location.hash) !== chosen) location.hash = encodeURIComponent(chosen.name);
  const { compiled } = chosen;
  const ending = compiled ? [codeColumn(compiled), mapsColumn(compiled, definitionOf)] : [removalNote()];
  ending.forEach((made) => (made.style.order = `${page.passes.length}`));
  board.replaceChildren(sourceColumn(chosen), ...ending);
  passBar.replaceChildren(...passButtons());
  const [start] = linesOf(chosen).sort((a, b) => a[0] - b[0] || a[1] - b[1]);
  const lines = start ? [...board.querySelectorAll(".line")] : [];
  reveal(lines.find((line) => sameLine(rowOf.get(line)?.lines[0] ?? [0, 0], start)));
}

/** A button for each pass that changed the function. The last one's column starts open. */
function passButtons() {
  const { stages, compiled } = current;
  const buttons = stages.flatMap(({ step }, position) => {
    const next = stages[position + 1]?.step ?? (compiled ? page.passes.length : step + 1);
    const idle = page.passes.slice(step + 1, next);
    const fold = element("span", "idle faint", `${idle.length} no-op${idle.length > 1 ? "s" : ""}`);
    fold.title = `No change: ${idle.join(", ")}`;
    return idle.length > 0 ? [passButton(position), fold] : [passButton(position)];
  });
  buttons.findLast((button) => button.matches("button"))?.click();
  return buttons;
}

/** @param {number} position */
function passButton(position) {
  const [{ step }, { added, removed }] = [current.stages[position], difference(current.stages, position)];
  const counts = [
    added.size > 0 && element("span", "added", `+${added.size}`),
    removed > 0 && element("span", "removed", `−${removed}`),
  ];
  const button = element("button", "pass", page.passes[step], counts);
  button.ariaPressed = "false";
  /** @type {HTMLElement | undefined} */
  let opened;
  button.onclick = ({ isTrusted }) => {
    opened ??= stageColumn(current, position);
    opened.style.order = `${step}`;
    button.ariaPressed = `${!opened.isConnected}`;
    if (opened.isConnected) return opened.remove();
    board.append(opened);
    highlight(opened);
    if (isTrusted) opened.scrollIntoView({ inline: "nearest" });
  };
  return button;
}

function removalNote() {
  const own = new Set(linesOf(current).map(String));
  /** @param {Row} row */
  const isInlined = (row) => row.lines.slice(0, -1).some((line) => own.has(String(line)));
  const hosts = page.functions.filter((each) => each.compiled?.code.some(isInlined));
  const links = hosts.map(({ name }) => Object.assign(element("a", "", name), { href: `#${encodeURIComponent(name)}` }));
  const text = hosts.length > 0 ? `It was inlined into ${counted(hosts.length, "function")}:` : "The optimiser removed it.";
  return element("section", "column panel", element("h2", "", "No machine code"), element("div", "note", text, links));
}

/** @param {Element | null | undefined} row */
function reveal(row) {
  const rows = row?.closest(".rows");
  if (row && rows) rows.scrollTop += row.getBoundingClientRect().top - rows.getBoundingClientRect().top - rows.clientHeight / 4;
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
    return made.classList.toggle("marked", Boolean(belongs));
  });
  for (const token of within.querySelectorAll(".value")) {
    token.classList.toggle("marked", originalOf(valueOf(token)) === family);
  }
  const frame = within.querySelector(".rows")?.getBoundingClientRect();
  const isVisible = (/** @type {Element} */ row) => {
    const { top, bottom } = row.getBoundingClientRect();
    return frame && bottom > frame.top && top < frame.bottom;
  };
  const targets = marked.length > 0 ? marked : [...within.querySelectorAll(".marked")];
  if (!targets.some(isVisible)) reveal(targets[0]);
}

/** @param {Row | null} row */
function select(row) {
  selection = row;
  for (const each of board.children) highlight(each);
}

/** @param {number} line The function of the user's that has this line, and is the smallest to. */
function ownerOf(line) {
  const around = [...extents].filter(([, { first, last }]) => first - 1 <= line && line <= last + 1);
  return around.sort(([, a], [, b]) => a.last - a.first - (b.last - b.first))[0]?.[0];
}

/** @param {Element} target */
function click(target) {
  const [text, made] = [target.textContent ?? "", target.closest(".row")];
  const row = made && rowOf.get(made);
  if (!row) return select(null);
  const callee = target.matches(".symbol") && page.functions.find(({ name }) => [`@${name}`, `@"${name}"`].includes(text));
  if (callee && callee !== current) return show(callee);
  if (target.matches(".value") || made.matches(".pointer")) {
    const value = target.matches(".value") ? valueOf(target) : row.text;
    return select({ text, value, lines: definitionOf(value)?.lines ?? [] });
  }
  const owner = made.matches(".line:not(.used)") && row.lines[0][0] === 0 && ownerOf(row.lines[0][1]);
  if (owner && owner !== current) show(owner);
  select(row === selection ? null : row);
}

/** @param {string} hash */
function named(hash) {
  return page.functions.find(({ name }) => `#${encodeURIComponent(name)}` === hash);
}

/**
 * @param {string} label
 * @param {Explained[]} members
 */
function group(label, members) {
  const options = members.map(({ name, compiled }) => new Option(compiled ? name : `${name} (inlined)`, name));
  return members.length > 0 && Object.assign(element("optgroup", "", options), { label });
}

function start() {
  const [[file]] = page.files;
  document.title = `${file}: sidle explain`;
  fill(chooser, [group(file, written), group("Prelude and generated", page.functions.filter((each) => !extents.has(each)))]);
  chooser.ariaLabel = "Function";
  chooser.onchange = () => (location.hash = encodeURIComponent(chooser.value));
  const hint = element("span", "hint faint", "Click a line or a value to follow it, or a pass to open its column.");
  const header = element("header", "", element("h1", "", file), element("code", "faint", page.options), chooser, hint);
  document.body.append(header, passBar, board);
  board.onclick = ({ target }) => getSelection()?.type !== "Range" && click(/** @type {Element} */ (target));
  onkeydown = ({ key }) => key === "Escape" && select(null);

  const withCode = [...written, ...page.functions].filter(({ compiled }) => compiled);
  const first = withCode.find(({ name }) => name === "user.main" || name === "main") ?? withCode[0] ?? page.functions[0];
  if (!first) return board.append(element("p", "", "This file defines no function."));
  if (!named(location.hash)) history.replaceState(null, "", `#${encodeURIComponent(first.name)}`);
  onhashchange = () => named(location.hash) !== current && show(named(location.hash) ?? first);
  show(named(location.hash) ?? first);
}

start();
