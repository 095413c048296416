// The three plots of `--gc-report`. They share a time axis, and a cursor that reads out the nearest collection.

import { counted, element, fill } from "./page.js";
import { bytes, duration, percent } from "./units.js";

/** @typedef {Bucket & { kind: "minor" | "full" }} Point */
/** @typedef {{ at: (amount: number) => number, ticks: number[], label: (amount: number) => string }} Axis */

const FRAME = { width: 1100, height: 150, left: 66, right: 1070, top: 10, bottom: 128 };
/** With more points than this, single teeth of the heap's curve cannot be told apart. */
const MAX_TEETH = 250;

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {(Child | Child[])[]} children
 */
function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, `${value}`);
  return fill(made, children);
}

/** @type {(step: number, most: number) => number[]} */
const multiples = (step, most) => Array.from({ length: Math.floor(most / step + 1e-9) + 1 }, (_, index) => index * step);
/** @param {number} share */
const heightAt = (share) => FRAME.bottom - share * (FRAME.bottom - FRAME.top);

/** @type {(seconds: number) => Axis} */
function timeAxis(seconds) {
  const decade = 10 ** Math.floor(Math.log10(seconds / 10));
  const step = decade * ([1, 2, 5].find((factor) => seconds / (factor * decade) <= 10) ?? 10);
  const at = (/** @type {number} */ time) => FRAME.left + (time / seconds) * (FRAME.right - FRAME.left);
  return { at, ticks: multiples(step, seconds), label: duration };
}

/** @type {(most: number) => Axis} */
function sizeAxis(most) {
  const step = 2 ** Math.ceil(Math.log2(Math.max(most, 8) / 5));
  const top = Math.max(1, Math.ceil(most / step)) * step;
  return { at: (size) => heightAt(size / top), ticks: multiples(step, top), label: bytes };
}

/** @type {(pauses: number[]) => Axis} Logarithmic, as a full collection may take a thousand times a minor one. */
function pauseAxis(pauses) {
  const exponents = pauses.map((pause) => Math.log10(Math.max(pause, 1e-7)));
  const [low, high] = [Math.floor(Math.min(...exponents)), Math.floor(Math.max(...exponents)) + 1];
  const at = (/** @type {number} */ pause) => heightAt(Math.max(0, Math.log10(pause) - low) / (high - low));
  return { at, ticks: multiples(1, high - low).map((power) => Number(`1e${low + power}`)), label: duration };
}

/**
 * @param {[title: string, note: string]} heading
 * @param {[x: Axis, y: Axis]} axes
 * @param {Record<string, string>} keys What each class of mark means.
 * @param {Element[]} marks
 */
function plot([title, note], [x, y], keys, marks) {
  const rules = y.ticks.flatMap((tick) => [
    shape("path", { class: "rule", d: `M${FRAME.left},${y.at(tick)}H${FRAME.right}` }),
    shape("text", { x: FRAME.left - 8, y: y.at(tick) + 4, "text-anchor": "end" }, y.label(tick)),
  ]);
  const times = x.ticks.map((tick) => shape("text", { x: x.at(tick), y: FRAME.height - 4, "text-anchor": "middle" }, x.label(tick)));
  const frame = { viewBox: `0 0 ${FRAME.width} ${FRAME.height}`, role: "img", "aria-label": title };
  const legend = Object.entries(keys).map(([kind, meaning]) => element("span", `key ${kind}`, meaning));
  const heading = element("header", "", element("h2", "", title), element("span", "note faint", note), legend);
  return element("figure", "", heading, shape("svg", frame, rules, times, marks, shape("path", { class: "cursor" })));
}

/** @type {(points: Point[], x: Axis, y: Axis) => Element[]} */
function heapMarks(points, x, y) {
  const corner = (/** @type {Point} */ point, /** @type {number} */ size) => `${x.at(point.time[0])},${y.at(size)}`;
  const hasTeeth = points.length <= MAX_TEETH && points.every(({ count }) => count === 1);
  const used = points.map((point) => corner(point, point.before[1]) + (hasTeeth ? ` ${corner(point, point.after[0])}` : ""));
  const step = (/** @type {Point} */ point, /** @type {number} */ index) => corner(point, points[index - 1]?.after[0] ?? 0);
  const kept = points.flatMap((point, index) => [step(point, index), corner(point, point.after[0])]);
  const [start, end] = [`${FRAME.left},${FRAME.bottom}`, corner(points[points.length - 1], 0)];
  return Object.entries({ used, kept }).map(([kind, corners]) =>
    shape("polyline", { class: `area ${kind}`, points: [start, ...corners, end].join(" ") }),
  );
}

/** @type {(points: Point[], field: "pause" | "survival", x: Axis, y: Axis) => Element[]} A dot, or a bar between extremes. */
function rangeMarks(points, field, x, y) {
  return ["minor", "full"].map((kind) => {
    const own = points.filter((point) => point.kind === kind);
    const bars = own.map(({ time, [field]: [low, high] }) => `M${x.at(time[0])},${y.at(low)}V${y.at(high)}`);
    return shape("path", { class: `bars ${kind}`, d: bars.join(""), "stroke-width": own.length > MAX_TEETH ? 3 : 5 });
  });
}

/** @param {Point} point */
function describe(point) {
  /** @type {(extremes: Extremes, label: (amount: number) => string) => string} */
  const span = (extremes, label) => [...new Set(extremes.map(label))].join(" to ");
  const what = point.count === 1 ? `Collection ${point.number[0]}, ${point.kind}` : counted(point.count, `${point.kind} collection`);
  const facts = {
    at: span(point.time, duration),
    pause: span(point.pause, duration),
    before: span(point.before, bytes),
    after: span(point.after, bytes),
    survived: span(point.survival, percent),
  };
  const lines = Object.entries(facts).flatMap(([name, text]) => [element("dt", "faint", name), element("dd", "", text)]);
  return [element("strong", "", what), element("dl", "", lines)];
}

/** @type {(panel: HTMLElement, points: Point[], x: Axis) => void} */
function followPointer(panel, points, x) {
  const readout = panel.appendChild(element("div", "readout panel"));
  panel.onpointermove = ({ clientX, clientY }) => {
    const { left, width } = panel.querySelector("svg")?.getBoundingClientRect() ?? panel.getBoundingClientRect();
    // A full collection is rarer, so it wins over a minor one beside it.
    const distance = (/** @type {Point} */ { time, kind }) =>
      Math.abs(x.at(time[0]) - ((clientX - left) / width) * FRAME.width) - (kind === "full" ? 2 : 0);
    const nearest = points.reduce((best, point) => (distance(point) < distance(best) ? point : best));
    for (const cursor of panel.querySelectorAll(".cursor")) {
      cursor.setAttribute("d", `M${x.at(nearest.time[0])},${FRAME.top}V${FRAME.bottom}`);
    }
    readout.replaceChildren(...describe(nearest));
    const side = clientX < innerWidth / 2 ? clientX + 16 : clientX - 16 - readout.offsetWidth;
    readout.style.translate = `${side}px ${Math.min(clientY, innerHeight - readout.offsetHeight)}px`;
  };
}

/** @param {ReportPage} report */
export function plots(report) {
  const kinds = /** @type {const} */ (["minor", "full"]).filter((kind) => report[kind].length > 0);
  const points = kinds.flatMap((kind) => report[kind].map((bucket) => ({ ...bucket, kind })));
  if (points.length === 0) return element("section", "panel faint", "No collection ran, so there is nothing to plot.");
  points.sort((a, b) => a.time[0] - b.time[0]);

  const time = timeAxis(report.seconds);
  const size = sizeAxis(Math.max(...points.flatMap(({ before, after }) => [before[1], after[1]])));
  const pause = pauseAxis(points.flatMap((point) => point.pause));
  const share = { at: heightAt, ticks: multiples(0.25, 1), label: percent };
  const keys = Object.fromEntries(kinds.map((kind) => [kind, kind]));
  const heapKeys = { used: "in use", kept: "left after collecting" };
  const panel = element("section", "panel plots", [
    plot(["Heap size", ""], [time, size], heapKeys, heapMarks(points, time, size)),
    plot(["Pauses", "logarithmic"], [time, pause], keys, rangeMarks(points, "pause", time, pause)),
    plot(["Survival", "of the bytes under collection"], [time, share], keys, rangeMarks(points, "survival", time, share)),
  ]);
  followPointer(panel, points, time);
  return panel;
}
