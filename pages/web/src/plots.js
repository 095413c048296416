// The three plots of `--gc-report`. They share a time axis.

import { element, fill } from "./page.js";
import { bytes, duration, percent } from "./units.js";

/** @typedef {{ at: (amount: number) => number, ticks: number[], label: (amount: number) => string }} Axis */

export const FRAME = { width: 1100, height: 160, left: 66, right: 1070, top: 20, bottom: 138 };
/** With more points than this, marks are drawn thinner. */
const MAX_THICK_MARKS = 250;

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

/**
 * @param {Point[]} points
 * @param {[seconds: number, bytes: number]} ending
 * @param {Axis} x
 * @param {Axis} y
 */
function heapMarks(points, [seconds, finalBytes], x, y) {
  const [used, kept] = [[[0, 0]], [[0, 0]]];
  let [time, left] = [0, 0];
  for (const point of points) {
    // Merged collections of the two kinds overlap, and the curves must not turn back.
    const start = Math.max(time, point.time[0]);
    time = Math.max(start, point.time[1] + point.pause[0]);
    used.push([start, point.before[1]], [time, point.before[1]], [time, point.after[0]]);
    kept.push([time, left], [time, point.after[0]]);
    left = point.after[0];
  }
  used.push([seconds, finalBytes]);
  kept.push([seconds, left]);
  const width = points.length > MAX_THICK_MARKS ? 0.5 : 1;
  const curves = Object.entries({ used, kept }).flatMap(([kind, corners]) => {
    const line = corners.map(([when, size]) => `${x.at(when)},${y.at(size)}`).join(" ");
    return [
      shape("polygon", { class: `area ${kind}`, points: `${line} ${FRAME.right},${FRAME.bottom}` }),
      shape("polyline", { class: `curve ${kind}`, points: line, "stroke-width": width }),
    ];
  });
  const copies = points.map(({ time: [start, last], pause, before, peak }) => {
    const [from, to] = [x.at(start), Math.max(x.at(start) + 2 * width, x.at(last + pause[0]))];
    return `M${from},${y.at(before[1])}V${y.at(peak)}H${to}V${y.at(before[1])}Z`;
  });
  return [...curves, shape("path", { class: "copies", d: copies.join("") })];
}

/** @type {(kind: string, text: string, x: number, y: number) => Element} A ring, with its label on the roomier side. */
function callout(kind, text, x, y) {
  const [anchor, gap] = x < FRAME.width / 2 ? ["start", 9] : ["end", -9];
  const label = shape("text", { x: x + gap, y: y - 6, "text-anchor": anchor }, text);
  return shape("g", { class: `callout ${kind}` }, shape("circle", { cx: x, cy: y, r: 6 }), label);
}

/** @type {(points: Point[], field: "pause" | "survival", x: Axis, y: Axis) => Element[]} A dot, or a bar between extremes. */
function rangeMarks(points, field, x, y) {
  return ["minor", "full"].map((kind) => {
    const own = points.filter((point) => point.kind === kind);
    const bars = own.map(({ time, [field]: [low, high] }) => `M${x.at(time[0])},${y.at(low)}V${y.at(high)}`);
    return shape("path", { class: `bars ${kind}`, d: bars.join(""), "stroke-width": own.length > MAX_THICK_MARKS ? 3 : 5 });
  });
}

/**
 * @param {ReportPage} report
 * @param {Point} longest
 * @param {Point} highest
 */
export function plots(report, longest, highest) {
  const kinds = /** @type {const} */ (["minor", "full"]).filter((kind) => report[kind].length > 0);
  const points = kinds.flatMap((kind) => report[kind].map((bucket) => ({ ...bucket, kind })));
  points.sort((a, b) => a.number[0] - b.number[0]);

  const [seconds, finalBytes] = [report.stats.run_seconds, report.finalBytes];
  const [peakTime, peak] = finalBytes > highest.peak ? [seconds, finalBytes] : [highest.time[0], highest.peak];
  const [time, size, pause] = [timeAxis(seconds), sizeAxis(peak), pauseAxis(points.flatMap((point) => point.pause))];
  const share = { at: heightAt, ticks: multiples(0.25, 1), label: percent };
  const keys = Object.fromEntries(kinds.map((kind) => [kind, kind]));
  const heapKeys = { used: "in use", copies: "copies made while collecting", kept: "left after collecting" };
  const panel = element("section", "panel plots", [
    plot(["Heap size", ""], [time, size], heapKeys, [
      ...heapMarks(points, [seconds, finalBytes], time, size),
      callout("peak", `peak ${bytes(peak)}`, time.at(peakTime), size.at(peak)),
    ]),
    plot(["Pauses", "logarithmic"], [time, pause], keys, [
      ...rangeMarks(points, "pause", time, pause),
      callout("longest", `longest ${duration(longest.pause[0])}`, time.at(longest.time[0]), pause.at(longest.pause[0])),
    ]),
    plot(["Survival", "of the bytes under collection"], [time, share], keys, rangeMarks(points, "survival", time, share)),
    element("span", "faint", "Point at a collection to read it out, or Tab here and use ← →, Shift, Home and End."),
  ]);
  return { panel, points, at: time.at };
}
