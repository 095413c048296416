// `--gc-report`: the totals, the plots and the allocation sites.

import { element, fill, pageData } from "./page.js";
import { plots } from "./plots.js";
import { bytes, compact, duration, percent } from "./units.js";

/** @type {ReportPage} */
const report = pageData();
/** How many characters show where in its line a route starts. */
const QUOTED = 32;

function totals() {
  const { stats } = report;
  const number = (/** @type {string} */ key) => stats[key].toLocaleString("en");
  const tiles = [
    ["Run", duration(stats.run_seconds), `${percent(stats.gc_seconds / stats.run_seconds)} collecting`],
    ["Allocated", bytes(stats.bytes_allocated), `${bytes(stats.bytes_promoted)} promoted`],
    ["Peak heap", bytes(stats.peak_heap_bytes), `${compact(stats.objects_moved)} objects moved`],
    ["Collections", number("collections"), `${number("minor_collections")} minor, ${number("full_collections")} full`],
    ["Longest pause", duration(stats.max_pause_seconds), `median ${duration(report.medianPause)}, p99 ${duration(report.p99Pause)}`],
  ];
  const tile = (/** @type {string[]} */ [name, amount, note]) =>
    element("div", "tile panel", element("span", "faint", name), element("strong", "", amount), element("span", "faint", note));
  return element("div", "tiles", tiles.map(tile));
}

/** @param {Tally} tally */
function amounts(tally) {
  const share = tally.bytes / report.sampledBytes;
  const texts = [share < 0.001 ? "<0.1%" : `${(share * 100).toFixed(1)}%`, bytes(tally.bytes), compact(Math.max(1, Math.round(tally.objects)))];
  return texts.map((text) => element("td", "amount", text));
}

/** @param {{ callee: string | null }} route */
const via = ({ callee }) => callee && element("span", "via", `via ${callee}`);

/** @param {Site} site Its row, and one for each route if it has several. */
function siteRows(site) {
  const bar = element("div", "bar");
  bar.style.width = percent(site.bytes / report.sites[0].bytes);
  const only = site.routes.length === 1 && via(site.routes[0]);
  const place = site.file === report.file ? `${site.line}` : `${site.file}:${site.line}`;
  const line = element("tr", "site", element("td", "share", bar), amounts(site), [
    element("td", "function", element("code", "", site.function)),
    element("td", "amount faint", place),
    element("td", "source", element("code", "", site.text?.trim()), only),
  ]);
  const routes = site.routes.map((route) => {
    const start = [...(site.text ?? "")].slice(route.column - 1);
    const quote = start.length > QUOTED ? `${start.slice(0, QUOTED).join("")}…` : start.join("");
    const how = element("td", "source", element("code", "", `↳ ${quote || `column ${route.column}`}`), via(route));
    return element("tr", "route faint", element("td", ""), amounts(route), element("td", ""), element("td", ""), how);
  });
  return element("tbody", "", line, routes.length > 1 ? routes : []);
}

function sites() {
  if (report.sites.length === 0) return element("section", "panel faint", "The program allocated nothing.");
  const shown = report.sites.reduce((sum, site) => sum + site.bytes, 0) / report.sampledBytes;
  const note = `estimated from a random sample of the bytes${shown < 1 ? `; these lines make ${percent(shown)}` : ""}`;
  const titles = Object.entries({ "": "", Share: "amount", Bytes: "amount", Objects: "amount", Function: "", Line: "amount", Source: "" });
  const head = element("thead", "", element("tr", "", titles.map(([title, kind]) => element("th", `${kind} faint`, title))));
  const heading = element("header", "", element("h2", "", "Allocation sites"), element("span", "faint", note));
  return element("section", "panel", heading, element("table", "", head, report.sites.map(siteRows)));
}

document.title = `${report.file}: collector report`;
fill(document.body, [
  element("header", "", element("h1", "", report.file), element("code", "faint", report.options)),
  report.failure && element("pre", "failure panel", report.failure),
  totals(),
  plots(report),
  sites(),
]);
