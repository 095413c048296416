// The functions of `sidle explain`: finding one by its name or by a line, and where each was inlined.

import { element, pageData } from "./page.js";

/** @type {ExplainPage} */
export const page = pageData();
export const isIr = page.files.length === 1;
export const byName = new Map(page.functions.map((each) => [each.name, each]));

/** @param {Explained} shown The lines of the function itself, in order, without what is inlined into it. */
export function linesOf(shown) {
  const lines = shown.stages[0].rows.flatMap((index) => shown.rows[index].lines.slice(-1));
  return lines.sort((a, b) => a[0] - b[0] || a[1] - b[1]);
}

/** The lines of each function that the user wrote. A source program's `main` is the entry that calls `user.main`. */
const ownLines = new Map(
  page.functions
    .map((each) => /** @type {const} */ ([each, linesOf(each).flatMap(([file, line]) => (file === 0 ? [line] : []))]))
    .filter(([{ name }, lines]) => lines.length > 0 && (isIr || name !== "main")),
);
export const written = [...ownLines].sort(([, a], [, b]) => a[0] - b[0]).map(([each]) => each);
export const unwritten = page.functions.filter((each) => !ownLines.has(each));

/** @param {number} line The functions that have code from it, or else the innermost around it. */
export function ownersOf(line) {
  const around = [...ownLines].filter(([, lines]) => lines[0] <= line && line <= lines[lines.length - 1]);
  const users = around.filter(([, lines]) => lines.includes(line));
  const innermost = around.reduce((latest, [, lines]) => Math.max(latest, lines[0]), 0);
  return (users.length > 0 ? users : around.filter(([, lines]) => lines[0] === innermost)).map(([each]) => each);
}

/** @param {string} text The functions with this in their names, in any case. */
export function containing(text) {
  return [...written, ...unwritten].filter(({ name }) => name.toLowerCase().includes(text.toLowerCase()));
}

/** @param {string} name The function of this name, or else those that only add a prefix or type arguments to it. */
export function meantBy(name) {
  const exact = byName.get(name);
  const spellings = (/** @type {string} */ full) =>
    [full, full.replace(/<.*>$/, "")].flatMap((each) => [each, each.replace(/^(user|prelude)\./, "")]);
  return exact ? [exact] : page.functions.filter((each) => !isIr && spellings(each.name).includes(name));
}

/** @param {string} text A `%` that starts no escape stands for itself. */
export function percentDecoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/** @param {string} token A symbol as the IR or the machine code spells it. */
export function functionAt(token) {
  const quoted = token.match(/^@"(.*)"$/)?.[1].replaceAll("%", "%25").replaceAll("\\", "%");
  return token.startsWith("@") ? byName.get(quoted === undefined ? token.slice(1) : percentDecoded(quoted)) : undefined;
}

/** @param {Explained} shown Those that it was inlined into, and those with machine code that these pass it on to. */
export function hostsOf(shown) {
  const callers = (/** @type {Explained} */ each) => each.inlinedInto.flatMap((name) => byName.get(name) ?? []);
  const direct = callers(shown);
  const reached = new Set(direct);
  for (const host of reached) for (const outer of callers(host)) reached.add(outer);
  return { direct, further: [...reached].slice(direct.length).filter(({ compiled }) => compiled) };
}

/** @param {Explained} shown Its name, and what the name does not tell. */
export function labelOf(shown) {
  const line = !isIr && shown.name.startsWith("closure.") && ownLines.get(shown)?.[0];
  const notes = [line && `line ${line}`, !shown.compiled && (shown.inlinedInto.length > 0 ? "inlined" : "removed")].filter(Boolean);
  return notes.length > 0 ? `${shown.name} (${notes.join(", ")})` : shown.name;
}

/** @param {{ name: string }} shown */
export const hashOf = ({ name }) => `#${encodeURI(name)}`;

/** @param {Explained[]} functions */
export function linksTo(functions) {
  return element("div", "links", functions.map((each) => Object.assign(element("a", "", labelOf(each)), { href: hashOf(each) })));
}
