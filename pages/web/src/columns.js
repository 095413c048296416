// The columns of `sidle explain`, for one function.

import { colour, IR, IR_FILE, MACHINE_CODE, SOURCE } from "./colour.js";
import { withCursor } from "./cursor.js";
import { hostsOf, isIr, linksTo, page } from "./functions.js";
import { counted, element } from "./page.js";

const sourceLines = page.files.map(([, text]) => text.replace(/\r?\n$/, "").split(/\r?\n/));

/** How many lines are shown around those that the function uses. */
const CONTEXT_LINES = { own: 400, prelude: 2 };

/** @type {WeakMap<Element, Row>} What each row of a column stands for. */
export const rowOf = new WeakMap();

/**
 * @param {Row} row
 * @param {string} className
 * @param {(Child | Child[])[]} children
 */
function linked(row, className, ...children) {
  const made = element("div", `row ${className}`, ...children);
  made.role = "option";
  rowOf.set(made, row);
  return made;
}

/**
 * @param {string} title
 * @param {string} note
 * @param {HTMLElement[]} rows
 */
export function column(title, note, rows) {
  const heading = element("h2", "", title, " ", element("span", "faint", note));
  return element("section", "column panel", heading, withCursor(element("div", "rows", rows), title));
}

/**
 * @param {string} title
 * @param {Child[]} children
 */
export function noteColumn(title, ...children) {
  return element("section", "column panel", element("h2", "", title), element("div", "note", children));
}

/** @param {Explained} shown Why it has no machine code. */
export function removalNote(shown) {
  const { direct, further } = hostsOf(shown);
  if (direct.length === 0) return noteColumn("No machine code", "The optimiser removed it, as nothing that runs calls it.");
  const onward = further.length > 0 ? ["From there it was inlined into:", linksTo(further)] : [];
  return noteColumn("No machine code", `It was inlined into ${counted(direct.length, "function")}:`, linksTo(direct), ...onward);
}

/** @param {Row} row The innermost of its lines that the user wrote. */
const ownLine = (row) => row.lines.find(([file]) => file === 0) ?? row.lines[0];
/** @param {string} text */
const gutter = (text) => element("span", "gutter", text);
/** @param {number} offset */
const hex = (offset) => offset.toString(16).padStart(4, "0");
/** @param {string} name */
const valueToken = (name) => element("span", "value", name);
/** @param {Element} token */
export const valueOf = (token) => token.getAttribute("title") ?? token.textContent ?? "";

/** @param {Explained} shown */
export function sourceColumn(shown) {
  const used = page.files.map(() => /** @type {Set<number>} */ (new Set()));
  for (const row of shown.rows) for (const [file, line] of row.lines) used[file].add(line);
  const files = [...used.keys()].filter((file) => used[file].size > 0);
  if (files.length === 0) return column("Source", "", [element("p", "faint", "The compiler made this function, so it has no source.")]);
  const rows = files.flatMap((file) => [...(file > files[0] ? [element("h3", "", page.files[file][0])] : []), ...excerpts(file, used[file])]);
  return column("Source", page.files[files[0]][0], rows);
}

/**
 * @param {number} file
 * @param {Set<number>} used
 */
function excerpts(file, used) {
  const context = file === 0 ? CONTEXT_LINES.own : CONTEXT_LINES.prelude;
  const rows = [];
  let line = 1;
  for (const centre of [...used].sort((a, b) => a - b)) {
    if (line < centre - context) rows.push(element("div", "gap", "⋯"));
    for (line = Math.max(line, centre - context); line <= Math.min(centre + context, sourceLines[file].length); line++) {
      const text = sourceLines[file][line - 1];
      const code = element("code", "", colour(text, isIr ? IR_FILE : SOURCE));
      rows.push(linked({ text, lines: [[file, line]] }, used.has(line) ? "line used" : "line", gutter(`${line}`), code));
    }
  }
  if (line <= sourceLines[file].length) rows.push(element("div", "gap", "⋯"));
  return rows;
}

/**
 * @param {Row} row
 * @param {string} change What the pass did to it.
 */
export function irRow(row, change) {
  const line = ownLine(row);
  const number = Object.assign(gutter(line ? `${line[1]}` : ""), { title: line ? `${page.files[line[0]][0]}:${line[1]}` : "" });
  const made = linked(row, `${row.value ? "instruction" : "heading"} ${change}`, number, element("code", "", colour(row.text, IR)));
  if (change !== "kept") made.ariaDescription = change;
  return made;
}

/** @param {Compiled} compiled */
export function codeColumn({ code, frameBytes, safepoints }) {
  const pointersAt = new Map(safepoints.map(({ offset, pointers }) => [offset, pointers]));
  const rows = code.map((row) => {
    const map = row.map && mapNote(row.map, pointersAt.get(row.offset) ?? []);
    return linked(row, "", gutter(hex(row.offset)), element("code", "", colour(row.text, MACHINE_CODE), map));
  });
  return column("Machine code", `frame of ${frameBytes} bytes`, rows);
}

/**
 * A stack map in words, in which each register and slot stands for the value that it holds.
 * @param {string} map
 * @param {Pointer[]} pointers
 */
function mapNote(map, pointers) {
  const holders = new Map(pointers.flatMap(({ value, places }) => places.map((place) => [place, value])));
  const words = map.split(/([ ,()]+)/).map((word) => {
    const held = holders.get(word);
    return held ? Object.assign(valueToken(word), { title: held }) : word;
  });
  return element("span", "map", words);
}

/**
 * @param {Compiled} compiled
 * @param {(name: string) => Row | undefined} definitionOf
 */
export function mapsColumn({ safepoints }, definitionOf) {
  const cards = safepoints.map((safepoint) => {
    const line = ownLine(safepoint);
    const callee = element("code", "", colour(safepoint.text, IR));
    const where = element("span", "faint", line && `line ${line[1]}`);
    const title = linked(safepoint, "title", gutter(safepoint.offset === null ? "" : hex(safepoint.offset)), callee, where);
    const pointers = inFamilies(safepoint.pointers).map((pointer) => pointerRow(pointer, definitionOf(pointer.value)));
    const allocas = safepoint.allocas.map((place) => element("div", "pointer base", placeTags([place]), "in an alloca"));
    const roots = [...pointers, ...allocas];
    const reason = safepoint.text.startsWith("@sidle_alloc") ? "it shares an earlier test for room" : "its code has no call";
    const empty = safepoint.offset === null ? `No map: ${reason}.` : "Nothing is live.";
    const body = safepoint.offset !== null && roots.length > 0 ? roots : element("p", "faint", empty);
    return element("div", "safepoint", title, body);
  });
  const none = element("p", "faint", "No collection can happen in this function.");
  return column("Stack maps", counted(safepoints.length, "safepoint"), cards.length > 0 ? cards : [none]);
}

/** @param {Pointer[]} pointers Each is put after the one that it comes from. */
function inFamilies(pointers) {
  const live = new Set(pointers.map((pointer) => pointer.value));
  const children = Map.groupBy(pointers, ({ from }) => (from !== null && live.has(from) ? from : null));
  /** @type {(parent: string | null) => Pointer[]} */
  const under = (parent) => (children.get(parent) ?? []).flatMap((pointer) => [pointer, ...under(pointer.value)]);
  return [...new Set([...under(null), ...pointers])];
}

/** @param {string[]} places */
function placeTags(places) {
  return element("span", "places", places.map((place) => element("code", "place", place)));
}

/**
 * @param {Pointer} pointer
 * @param {Row | undefined} definition
 */
function pointerRow({ value: name, from, recomputed, places }, definition) {
  const line = definition && ownLine(definition);
  const origin = line ? sourceLines[line[0]][line[1] - 1]?.trim() : !definition && (name.startsWith("%") ? "a parameter" : "a constant");
  /** @type {[string, ...Child[]]} */
  const [kind, ...role] =
    from === null ? ["base", origin]
    : recomputed === null ? ["derived", "derived from ", valueToken(from)]
    : ["recomputed", "= ", valueToken(from), ` ${recomputed < 0 ? "−" : "+"} ${Math.abs(recomputed)}`];
  const where = placeTags(places.length > 0 ? places : [recomputed === null ? "no root" : "recomputed"]);
  return linked({ text: name, value: name, lines: [] }, `pointer ${kind}`, where, valueToken(name), element("span", "role", role));
}
