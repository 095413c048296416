// Reads out one collection of the plots, chosen with the pointer or the keyboard.

import { counted, element } from "./page.js";
import { FRAME } from "./plots.js";
import { bytes, duration, percent } from "./units.js";

/** @param {Point} point */
function describe(point) {
  /** @type {(extremes: Extremes, label: (amount: number) => string) => string} */
  const span = (extremes, label) => [...new Set(extremes.map(label))].join(" to ");
  const what = point.count === 1 ? `Collection ${point.number[0].toLocaleString("en")}, ${point.kind}` : counted(point.count, `${point.kind} collection`);
  const facts = {
    at: span(point.time, duration),
    pause: span(point.pause, duration),
    before: span(point.before, bytes),
    "with copies": `${point.count === 1 ? "" : "up to "}${bytes(point.peak)}`,
    after: span(point.after, bytes),
    survived: span(point.survival, percent),
  };
  const lines = Object.entries(facts).flatMap(([name, text]) => [element("dt", "faint", name), element("dd", "", text)]);
  return [element("strong", "", what), element("dl", "", lines)];
}

/**
 * Returns what reads out a collection and gives the plots the focus.
 * @param {HTMLElement} panel
 * @param {Point[]} points In order of time.
 * @param {(seconds: number) => number} at
 */
export function addReadout(panel, points, at) {
  const readout = panel.appendChild(Object.assign(element("div", "readout panel"), { role: "status" }));
  const frame = () => (panel.querySelector("svg") ?? panel).getBoundingClientRect();
  let index = -1;

  /** @type {(point?: Point, top?: number) => void} */
  function read(point, top = frame().top) {
    for (const cursor of panel.querySelectorAll(".cursor")) {
      cursor.setAttribute("d", point ? `M${at(point.time[0])},${FRAME.top}V${FRAME.bottom}` : "");
    }
    readout.replaceChildren(...(point ? describe(point) : []));
    if (!point) return;
    const x = frame().left + (at(point.time[0]) / FRAME.width) * frame().width;
    const side = x < innerWidth / 2 ? x + 16 : x - 16 - readout.offsetWidth;
    const within = (/** @type {number} */ place, /** @type {number} */ most) => Math.max(0, Math.min(place, most));
    readout.style.translate = `${within(side, innerWidth - readout.offsetWidth)}px ${within(top, innerHeight - readout.offsetHeight)}px`;
  }

  panel.addEventListener("pointermove", ({ clientX, clientY }) => {
    const x = ((clientX - frame().left) / frame().width) * FRAME.width;
    // A full collection is rarer, so it wins over a minor one beside it.
    const distance = (/** @type {Point} */ { time, kind }) => Math.abs(at(time[0]) - x) - (kind === "full" ? 2 : 0);
    index = points.reduce((best, point, other) => (distance(point) < distance(points[best]) ? other : best), 0);
    read(points[index], clientY);
  });
  panel.addEventListener("keydown", (event) => {
    if (event.key === "Escape") read();
    const stride = event.shiftKey ? Math.ceil(points.length / 20) : 1;
    const next = new Map([["ArrowLeft", index - stride], ["ArrowRight", index + stride], ["Home", 0], ["End", Infinity]]).get(event.key);
    if (next === undefined || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    index = Math.max(0, Math.min(points.length - 1, next));
    read(points[index]);
  });
  panel.addEventListener("focus", () => panel.matches(":focus-visible") && read(points[(index = Math.max(index, 0))]));
  for (const event of ["pointerleave", "blur"]) panel.addEventListener(event, () => read());
  Object.assign(panel, { tabIndex: 0, role: "group", ariaLabel: "Plots. The left and right arrows read out each collection." });

  return (/** @type {Point} */ point) => {
    panel.focus();
    index = points.findLastIndex(({ kind, number }) => kind === point.kind && number[0] <= point.number[0]);
    read(point);
  };
}
