// The figures of `--gc-report` agree with the run, and with each other.

import assert from "node:assert/strict";
import test from "node:test";

import { cells, MARKUP, report, save, tile } from "./browser.js";

const UNITS = { B: 1, KiB: 2 ** 10, MiB: 2 ** 20 };
const size = (text) => parseFloat(text) * UNITS[text.split(" ")[1]];
const assertNear = (actual, expected) => assert.ok(Math.abs(actual / expected - 1) < 0.01, `${actual} is not ${expected}`);
const sites = async (page) => (await Promise.all((await page.locator(".site").all()).map(cells))).map((row) => row.slice(2, 6));

/** Keeps 800 KB through as many collections as the first argument says, and then adds 8 bytes times the second. */
const KEEPING = `fn main() {
    let rows = array_from(1000, |n| [n; 98]);
    for _ in 0..arg_int(0, 1) { gc_collect(); }
    let more = [1; arg_int(1, 1)];
    println("{rows[arg_int(2, 0)][0]} {more[arg_int(2, 0)]}");
}`;

/** The heap's plot as a reader measures it against its axis, in bytes. */
async function measure(page) {
  const plot = page.getByRole("img", { name: "Heap size" });
  const most = size(await plot.locator(":scope > text[text-anchor=end]").last().textContent());
  return plot.evaluate((svg, most) => {
    const rules = [...svg.querySelectorAll(".rule")].map((rule) => rule.getBBox());
    const bytesAt = (y) => (most * (rules[0].y - y)) / (rules[0].y - rules.at(-1).y);
    const [used, kept] = [".curve.used", ".curve.kept"].map((curve) => [...svg.querySelector(curve).points].at(-1));
    return {
      top: bytesAt(Math.min(...[".curve.used", ".copies"].map((mark) => svg.querySelector(mark).getBBox().y))),
      ring: bytesAt(svg.querySelector(".peak circle").cy.baseVal.value),
      used: bytesAt(used.y),
      kept: bytesAt(kept.y),
      gap: rules[0].x + rules[0].width - used.x,
    };
  }, most);
}

test("after the last collection the heap's plot goes on to its size at the end", async (t) => {
  const page = await report(t, [save("keeping.sid", KEEPING), "--gc", "semispace", "1", "200000"]);
  const { used, kept, gap } = await measure(page);
  assertNear(kept, 800_000);
  assertNear(used, 2_400_000);
  assert.equal(gap, 0);
});

test("the peak is the top of the plot", async (t) => {
  const threads = `fn main() {
    let workers = array_from(4, |_| spawn(|| array_from(2000, |n| [n; 98])));
    gc_collect();
    for worker in workers { worker.join(); }
}`;
  const [keeping, threaded] = [save("keeping.sid", KEEPING), save("threads.sid", threads)];
  for (const [run, expected, when] of [
    [[keeping, "--gc", "semispace"], 1_600_000, /during collection \d/],
    [[keeping, "--gc", "semispace", "1", "200000"], 2_400_000, /at the end of the run/],
    [[keeping, "--gc-stress=3", "--nursery", "16K"]],
    [[threaded]],
    [[threaded, "--gc", "semispace"]],
  ]) {
    const page = await report(t, run);
    const [{ top, ring }, peak] = [await measure(page), await tile(page, "Peak heap")];
    for (const drawn of [top, ring]) assertNear(drawn, size(peak));
    assert.equal(await page.locator(".peak").textContent(), `peak ${peak}`);
    if (!expected) continue;
    assertNear(size(peak), expected);
    assert.match(await page.locator(".tile", { hasText: "Peak heap" }).textContent(), when);
  }
});

test("the longest pause is marked and read out, alone or among thousands", async (t) => {
  const file = save("many.sid", "fn main() { for _ in 0..arg_int(0, 1) { gc_collect(); } }");
  for (const count of ["1", "5000"]) {
    const page = await report(t, [file, "--gc", "semispace", count]);
    const [longest, card] = [await tile(page, "Longest pause"), page.locator(".tile", { hasText: "Longest pause" })];
    assert.equal(await page.locator(".longest").textContent(), `longest ${longest}`);
    const [highest, ring] = await page.getByRole("img", { name: "Pauses" }).evaluate((svg) => [
      svg.querySelector(".bars.full").getBBox().y,
      svg.querySelector(".longest circle").cy.baseVal.value,
    ]);
    assertNear(ring, highest);
    await card.getByRole("button").press("Enter");
    const readout = await page.locator(".readout").innerText();
    assert.ok(readout.toLowerCase().startsWith(`${await card.getByRole("button").textContent()}, full`), readout);
    assert.ok(readout.includes(`pause\n${longest}\n`), readout);
    if (count === "1") assert.ok((await card.textContent()).endsWith(`median ${longest}, p99 ${longest}`));
  }
});

test("the header is the command of the run", async (t) => {
  const options = "-O0 --gc generational --heap-limit 64M --nursery 20000 --stack-size 1536K --gc-threads 2 " +
    "--gc-stress-from 5 --gc-stress=7 --gc-verify --gc-log";
  const programArguments = ["--", "empty.sid", "12", "-v", "it's", "", MARKUP];
  save("empty.sid", "fn main() {}");
  const page = await report(t, options.split(" "), { programArguments });
  assert.equal(await page.locator(".command").textContent(), `sidle run ${options} -- empty.sid 12 -v 'it'\\''s' '' '${MARKUP}'`);
  assert.equal(await tile(page, "Longest pause"), "none");
});

test("a line that a closure shares is charged to each function for its own part", async (t) => {
  const file = save("shared.sid", `fn main() {
    let (outer, inner) = ([0; 999], array_from(10, |n| [n; 9]));
    exit(outer[arg_int(0, 0)] + inner[arg_int(0, 0)][0]);
}`);
  for (const level of ["-O0", "-O2"]) {
    const onLine = (await sites(await report(t, [file, level]))).filter((site) => site[3] === "2");
    assert.deepEqual(onLine, [["7.9 KiB", "2", "main", "2"], ["800 B", "10", "closure in main", "2"]]);
  }
});

test("the cell of a variable that a closure assigns is charged to its `let`", async (t) => {
  const file = save("cell.sid", `fn main() {
    let step = arg_int(0, 1);
    let mut total = 0;
    let add = || { total += step; };
    add();
}`);
  const charged = (await sites(await report(t, [file, "-O0"]))).filter(([bytes]) => bytes === "16 B");
  assert.deepEqual(charged.at(-1), ["16 B", "1", "main", "3"]);
});

test("inlined IR is charged to the function that it was written in", async (t) => {
  const page = await report(t, [save("inlined.ll", `declare ptr addrspace(1) @sidle_alloc(i64, i64)
@kept = global ptr addrspace(1) null
define internal void @make() gc "statepoint-example" {
  %made = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  store ptr addrspace(1) %made, ptr @kept
  ret void
}
define i32 @main() gc "statepoint-example" {
  call void @make()
  ret i32 0
}`)]);
  assert.deepEqual(await sites(page), [["16 B", "1", "make", "4"]]);
});

test("the parts of a crowded line add up to it", async (t) => {
  const page = await report(t, [save("crowded.sid", `fn main() { ${"let _ = [0; 3]; ".repeat(11)}}`), "-O0"]);
  const routes = await Promise.all((await page.locator(".route").all()).map(cells));
  assert.deepEqual(routes.map((route) => route[2]), [...Array(8).fill("32 B"), "96 B"]);
  assert.equal(routes[8][6], "↳ the rest of the line");
});

test("a run that ends in a bad pointer keeps its totals", async (t) => {
  const page = await report(t, [save("lost.ll", `declare void @sidle_gc()
declare void @sidle_print(ptr addrspace(1))
@wild = global ptr addrspace(1) inttoptr (i64 4096 to ptr addrspace(1))
define i32 @main() gc "statepoint-example" {
  call void @sidle_gc()
  %text = load volatile ptr addrspace(1), ptr @wild
  call void @sidle_print(ptr addrspace(1) %text)
  ret i32 0
}`)], { status: 70 });
  assert.equal(await page.locator(".tile", { hasText: "0 minor, 1 full" }).count(), 1);
  assert.equal(await page.locator(".longest").count(), 1);
});
