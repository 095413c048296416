// Choosing a function: the menu, its filter, and the notice that lists what there is to choose from.

import { containing, hashOf, labelOf, linksTo, page, unwritten, written } from "./functions.js";
import { counted, element, fill } from "./page.js";

export const menu = Object.assign(element("select", ""), { ariaLabel: "Function" });
export const filter = Object.assign(element("input", ""), { type: "search", ariaLabel: "Filter by name", placeholder: "Filter functions (/)" });
export const notice = Object.assign(element("div", "notice panel"), { role: "status" });

/** @type {Explained | undefined} */
let chosen;

/** @param {Child[]} children With none, the notice goes. */
export function notify(...children) {
  notice.replaceChildren();
  fill(notice, children);
}

/** The menu offers what the filter lets through, and always names the function on show. */
function fillMenu() {
  const offered = new Set(containing(filter.value.trim()));
  /** @type {(label: string, members: Explained[]) => Child} */
  const group = (label, members) => {
    const listed = members.filter((each) => offered.has(each) || each === chosen);
    const options = listed.map((each) => Object.assign(new Option(labelOf(each), each.name), { hidden: !offered.has(each) }));
    return options.length > 0 && Object.assign(element("optgroup", "", options), { label });
  };
  const prompt = !chosen && Object.assign(new Option("Choose a function", ""), { hidden: true });
  menu.replaceChildren();
  fill(menu, [prompt, group(page.files[0][0], written), group("Prelude and generated", unwritten)]);
  menu.value = chosen?.name ?? "";
}

/** @param {Explained | undefined} shown */
export function setChosen(shown) {
  chosen = shown;
  filter.value = "";
  notify();
  fillMenu();
}

menu.onchange = () => (location.hash = hashOf({ name: menu.value }));

filter.oninput = () => {
  const text = filter.value.trim();
  const found = containing(text);
  fillMenu();
  if (text === "") notify();
  else notify(`${found.length} of ${counted(page.functions.length, "function")}`, linksTo(found));
};

filter.addEventListener("keydown", (event) => {
  const first = notice.querySelector("a");
  if (!first || !["Enter", "ArrowDown"].includes(event.key)) return;
  event.preventDefault();
  if (event.key === "Enter") first.click();
  else first.focus();
});

notice.addEventListener("keydown", (event) => {
  if (!["ArrowUp", "ArrowDown"].includes(event.key)) return;
  event.preventDefault();
  const link = /** @type {Element} */ (event.target);
  const next = event.key === "ArrowDown" ? link.nextElementSibling : (link.previousElementSibling ?? filter);
  if (next instanceof HTMLElement) next.focus();
});
