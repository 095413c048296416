import assert from "node:assert/strict";
import test from "node:test";

import { cells, MARKUP, MARKUP_NAME, report, save, tile } from "./browser.js";

const GROWING = `fn main() {
    let rows = Vec::new();
    for n in 0..arg_int(0, 3) {
        rows.push([n; 127]);
        gc_collect();
    }
    println("{rows.len()}");
}`;

test("each collection is plotted, and pointing at one reads it out", async (t) => {
  const page = await report(t, [save("growing.sid", GROWING)]);
  assert.equal(await tile(page, "Collections"), "3");
  for (const name of ["Pauses", "Survival"]) {
    const marks = await page.getByRole("img", { name }).locator(".bars.full").getAttribute("d");
    assert.match(marks, /^(M[\d.]+,[\d.]+V[\d.]+){3}$/);
  }
  const { x, y, width } = await page.getByRole("img", { name: "Heap size" }).boundingBox();
  await page.mouse.move(x + width - 2, y + 40);
  assert.match(await page.locator(".readout").innerText(), /^Collection 3, full\n.*after\s3\.\d+ KiB/s);
  await page.mouse.move(x + 2, y + 40);
  assert.match(await page.locator(".readout").innerText(), /^Collection 1, full\n.*after\s1\.\d+ KiB/s);
  await page.mouse.move(0, 0);
  assert.ok(await page.locator(".readout").isHidden());
});

test("a site shows its line, and the ways in which it allocates", async (t) => {
  const page = await report(t, [save("growing.sid", GROWING)]);
  const top = page.locator("tbody").first();
  assert.deepEqual((await cells(top.locator(".site"))).slice(4), ["main", "4", "rows.push([n; 127]);"]);
  const [array, growth] = await Promise.all((await top.locator(".route").all()).map(cells));
  assert.deepEqual([array[2], array[3], array[6]], ["3 KiB", "3", "↳ [n; 127]);"]);
  assert.match(growth[6], /via Vec::push$/);
});

test("after 100,000 collections the page is small, and its marks are merged", async (t) => {
  const source = "fn main() {\n    for _ in 0..100000 { gc_collect(); }\n}";
  const page = await report(t, [save("many.sid", source), "--gc", "semispace"]);
  assert.equal(await tile(page, "Collections"), "100,000");
  assert.ok((await page.content()).length < 500_000);
  await page.getByRole("img", { name: "Pauses" }).hover();
  assert.match(await page.locator(".readout strong").textContent(), /full/);
  assert.equal(await page.locator("svg [d*=NaN], svg [points*=NaN], svg [d*=Infinity]").count(), 0);
});

test("a trap with no collection gets a report, and markup in it stays text", async (t) => {
  const line = `panic("${MARKUP}{arg_int(0, 7)}");`;
  const page = await report(t, [save(MARKUP_NAME, `fn main() {\n    ${line}\n}`)], { status: 70 });
  assert.equal(await page.locator("h1").textContent(), MARKUP_NAME);
  assert.ok((await page.locator(".failure").textContent()).includes(`${MARKUP}7`));
  assert.equal(await page.locator(".site .source code").textContent(), line);
  assert.equal(await page.getByText("No collection ran").count(), 1);
  assert.equal(await page.locator("img").count(), 0);
});

test("the page follows the system's dark mode", async (t) => {
  const page = await report(t, [save("empty.sid", "fn main() {}")]);
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  assert.equal(await background(), "rgb(243, 244, 246)");
  await page.emulateMedia({ colorScheme: "dark" });
  assert.equal(await background(), "rgb(15, 18, 22)");
});
