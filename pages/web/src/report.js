// `--gc-report`: the command, the totals, the plots and the allocation sites.

import { element, fill, pageData } from "./page.js";
import { plots } from "./plots.js";
import { addReadout } from "./readout.js";
import { sites } from "./sites.js";
import { bytes, compact, duration, percent } from "./units.js";

/** @type {ReportPage} */
const report = pageData();
const { stats, longest, highest } = report;
const plotted = longest && highest && plots(report, longest, highest);
const readOut = plotted && addReadout(plotted.panel, plotted.points, plotted.at);

/** @param {string} word As a shell takes it. */
const quoted = (word) => (/^[-\w./=:,+]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`);

/** @param {Point} point */
function collectionLink(point) {
  const button = element("button", "", `collection ${point.number[0].toLocaleString("en")}`);
  return Object.assign(button, { onclick: () => readOut?.(point) });
}

/** @type {(name: string, amount: string, ...note: Child[]) => HTMLElement} */
const tile = (name, amount, ...note) =>
  element("div", "tile panel", element("span", "faint", name), element("strong", "", amount), element("span", "faint", note));

function totals() {
  const number = (/** @type {string} */ key) => stats[key].toLocaleString("en");
  const peak = highest && highest.peak >= report.finalBytes ? ["during ", collectionLink(highest)] : ["at the end of the run"];
  const spread = `median ${duration(report.medianPause)}, p99 ${duration(report.p99Pause)}`;
  const moved = element("div", "", `${compact(stats.objects_moved)} objects moved`);
  return element("div", "tiles", [
    tile("Run", duration(stats.run_seconds), `${percent(stats.gc_seconds / stats.run_seconds)} collecting`),
    tile("Allocated", bytes(stats.bytes_allocated), `${bytes(stats.bytes_promoted)} promoted`, moved),
    tile("Peak heap", bytes(stats.peak_heap_bytes), ...peak),
    tile("Collections", number("collections"), `${number("minor_collections")} minor, ${number("full_collections")} full`),
    longest ? tile("Longest pause", duration(longest.pause[0]), collectionLink(longest), element("div", "", spread)) : tile("Longest pause", "none"),
  ]);
}

document.title = `${report.file}: collector report`;
fill(document.body, [
  element("header", "", element("h1", "", report.file), element("code", "command faint", report.command.map(quoted).join(" "))),
  report.failure && Object.assign(element("pre", "failure panel", report.failure), { tabIndex: 0 }),
  totals(),
  plotted?.panel ?? element("section", "panel faint", "No collection ran, so there is nothing to plot."),
  sites(report),
]);
