// The table of allocation sites.

import { element } from "./page.js";
import { bytes, compact, percent } from "./units.js";

/** How many characters show where in its line a route starts. */
const QUOTED = 32;

/**
 * @param {ReportPage} report
 * @param {Tally} tally
 */
function amounts(report, tally) {
  const share = tally.bytes / report.sampledBytes;
  const texts = [share < 0.001 ? "<0.1%" : `${(share * 100).toFixed(1)}%`, bytes(tally.bytes), compact(Math.max(1, Math.round(tally.objects)))];
  return texts.map((text) => element("td", "amount", text));
}

/** @param {{ callee: string | null }} route */
const via = ({ callee }) => callee && element("span", "via", `via ${callee}`);

/**
 * @param {ReportPage} report
 * @param {Site} site Its row, and one for each route if it has several.
 */
function siteRows(report, site) {
  const bar = element("div", "bar");
  bar.style.width = percent(site.bytes / report.sites[0].bytes);
  const only = site.routes.length === 1 && via(site.routes[0]);
  const place = site.file === report.file ? `${site.line}` : `${site.file}:${site.line}`;
  const line = element("tr", "site", element("td", "share", bar), amounts(report, site), [
    element("td", "function", element("code", "", site.function)),
    element("td", "amount faint", place),
    element("td", "source", element("code", "", site.text?.trim()), only),
  ]);
  /** @type {(tally: Tally, ...how: Child[]) => HTMLElement} */
  const routeRow = (tally, ...how) =>
    element("tr", "route faint", element("td", ""), amounts(report, tally), element("td", ""), element("td", ""), element("td", "source", how));
  const routes = site.routes.map((route) => {
    const start = [...(site.text ?? "")].slice(route.column - 1);
    const quote = start.length > QUOTED ? `${start.slice(0, QUOTED).join("")}…` : start.join("");
    return routeRow(route, element("code", "", `↳ ${quote || `column ${route.column}`}`), via(route));
  });
  const rest = (/** @type {keyof Tally} */ field) => site.routes.reduce((left, route) => left - route[field], site[field]);
  if (rest("bytes") > 0) routes.push(routeRow({ bytes: rest("bytes"), objects: rest("objects") }, "↳ the rest of the line"));
  return element("tbody", "", line, routes.length > 1 ? routes : []);
}

/** @param {ReportPage} report */
export function sites(report) {
  if (report.sites.length === 0) return element("section", "panel faint", "The program allocated nothing.");
  const shown = report.sites.reduce((sum, site) => sum + site.bytes, 0) / report.sampledBytes;
  const note = `estimated from a random sample of the bytes${shown < 1 ? `; these are the ${report.sites.length} largest, and make ${percent(Math.floor(shown * 1000) / 1000)}` : ""}`;
  const titles = Object.entries({ "": "", Share: "amount", Bytes: "amount", Objects: "amount", Function: "", Line: "amount", Source: "" });
  const head = element("thead", "", element("tr", "", titles.map(([title, kind]) => element("th", `${kind} faint`, title))));
  const heading = element("header", "", element("h2", "", "Allocation sites"), element("span", "faint", note));
  return element("section", "panel", heading, element("table", "", head, report.sites.map((site) => siteRows(report, site))));
}
