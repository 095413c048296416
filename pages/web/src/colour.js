// Colours source, IR and machine code. The name of the group that matches is the token's class.

import { element } from "./page.js";

const NAME = String.raw`(?:[-\w$.]+|"[^"]*")`;
const NUMBER = String.raw`(?<number>-?\b\d[\w.]*)`;
const KEYWORDS = "as|break|const|continue|else|enum|false|fn|for|if|impl|in|let|loop|match|mut|return|static|struct|true|while";

/** @param {string[]} tokens */
const grammar = (...tokens) => new RegExp(tokens.join("|"), "g");

export const SOURCE = grammar(
  String.raw`(?<comment>//.*)|(?<string>"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])')`,
  String.raw`\b(?<keyword>${KEYWORDS})\b|(?<number>\b\d[\w_]*)`,
);
export const IR_FILE = grammar(`(?<comment>;.*)|(?<symbol>@${NAME})|(?<plain>%${NAME})|(?<string>"[^"]*")`, NUMBER);
export const IR = grammar(
  `(?<label>^%${NAME}:$|(?<=label |to |unwind )%${NAME}|%${NAME}(?= \\]))|(?<value>%${NAME})|(?<symbol>@${NAME})`,
  String.raw`(?<string>"[^"]*")|(?<reference>ptr addrspace\(1\))|(?<type>\b(?:i\d+|ptr|double|float|void|label)\b)`,
  String.raw`(?<== )(?<gc>statepoint|relocate)\b|(?<keyword>(?<=^|= )[a-z]+)`,
  NUMBER,
);
export const MACHINE_CODE = grammar(
  String.raw`(?<keyword>^\w+)|(?<symbol>(?<=\[)@.*(?=\])|@.*|<.*>)|(?<type>\b\w+ ptr\b)|(?<label>\.[0-9a-f]{4,})`,
  NUMBER,
);

/**
 * @param {string} text
 * @param {RegExp} tokens
 * @returns {(HTMLElement | string)[]}
 */
export function colour(text, tokens) {
  const pieces = [];
  let end = 0;
  for (const { 0: token, index, groups = {} } of text.matchAll(tokens)) {
    const kind = Object.keys(groups).find((name) => groups[name]) ?? "";
    pieces.push(text.slice(end, index), element("span", kind, kind === "reference" ? "ref" : token));
    end = index + token.length;
  }
  return [...pieces, text.slice(end)];
}
