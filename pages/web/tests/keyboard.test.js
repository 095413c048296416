// Both pages, with no pointer.

import assert from "node:assert/strict";
import test from "node:test";

import { column, explain, marked, projectPath, report, save, showing } from "./browser.js";

const VIEW = projectPath("examples/derived_pointer.sid");
const focused = (page) => page.evaluate(() => document.activeElement.ariaLabel ?? document.activeElement.textContent);

async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
}

/** Returns the stops on the way. */
async function tabTo(page, name) {
  const stops = [];
  while (stops.at(-1) !== name) {
    assert.ok(stops.length < 60, `Tab went to ${stops}`);
    await press(page, "Tab");
    stops.push(await focused(page));
  }
  return stops;
}

test("explain leaves the browser its keys", async (t) => {
  const page = await explain(t, VIEW);
  await page.evaluate(() => {
    window.cancelled = [];
    addEventListener("keydown", (event) => event.defaultPrevented && window.cancelled.push(event.key));
  });
  const chords = ["Control+f", "Control+c", "Control+a", "Control+n", "Meta+p", "Shift+ArrowDown", "F3", "x", "Escape"];
  await press(page, "ArrowDown", "PageDown", ...chords);
  await tabTo(page, "Source");
  await press(page, ...chords, "Tab", "Shift+Tab");
  assert.deepEqual(await page.evaluate(() => window.cancelled), []);
});

test("text that was dragged over is copied, and is not taken for a click", async (t) => {
  const page = await explain(t, VIEW);
  const { x, y, width } = await page.locator(".line", { hasText: "gc_collect();" }).locator("code").boundingBox();
  await page.mouse.move(x + 2, y + 8);
  await page.mouse.down();
  await page.mouse.move(x + width - 2, y + 8);
  await page.mouse.up();
  await press(page, "Control+c", "/", "Control+v");
  assert.equal((await page.getByRole("searchbox").inputValue()).trim(), "gc_collect();");
  assert.equal(await page.locator(".marked").count(), 0);
});

test("Tab goes through the columns from left to right, and the arrows work in the menu", async (t) => {
  const page = await explain(t, VIEW);
  await tabTo(page, "front end");
  await press(page, "Enter");
  const stops = await tabTo(page, "Stack maps");
  const columns = ["Source", "IR from the front end", "Previous change", "Next change", "", "IR after barriers", "Machine code"];
  assert.deepEqual(stops.slice(stops.indexOf("Source"), -1), columns);

  await page.getByLabel("Function").focus();
  await press(page, "ArrowDown");
  await showing(page, "main");
  assert.equal(await focused(page), "Function");
});

test("the arrows and Enter follow a line, a value and a call", async (t) => {
  const source = "fn twice(n: int) -> int {\n    n * 2\n}\nfn main() {\n    let n = arg_int(0, 4);\n    exit(twice(n));\n}\n";
  const page = await explain(t, save("twice.sid", source), "-O0");
  await tabTo(page, "Source");
  await press(page, "ArrowDown", "Enter");
  assert.match(await marked(page, "Source"), /^5 +let n =/);
  assert.match(await marked(page, "Machine code"), /call @prelude.arg_int/);

  await tabTo(page, "IR after rs4gc");
  const rows = await column(page, "IR after rs4gc").locator(".row:visible").allTextContents();
  const downTo = (text) => ["Home", ...Array(rows.findIndex((row) => row.includes(text))).fill("ArrowDown")];
  await press(page, "Escape", ...downTo("= result"), "ArrowRight", "Enter");
  assert.match(await marked(page, "IR after rs4gc"), /statepoint @prelude.arg_int.*\n.*= result i64/);
  await press(page, ...downTo("@user.twice"), "ArrowRight", "ArrowRight", "Enter");
  await showing(page, "user.twice");
  assert.equal(await focused(page), "Source");
});

test("the cursor scrolls a column, and goes on from where a highlight has scrolled it", async (t) => {
  const page = await explain(t, VIEW);
  const code = column(page, "Machine code");
  const isOnScreen = async () => (await code.locator(".cursor").boundingBox()).y < 900;
  await tabTo(page, "Machine code");
  await press(page, "End");
  assert.equal(await code.locator(".cursor").textContent(), await code.locator(".row").last().textContent());
  assert.ok(await isOnScreen());
  await page.locator(".line", { hasText: "gc_collect();" }).click();
  await tabTo(page, "Machine code");
  assert.match(await code.locator(".cursor").getAttribute("class"), /marked/);
});

test("the report's collections are read out with the arrows", async (t) => {
  const page = await report(t, [save("three.sid", "fn main() { for _ in 0..3 { gc_collect(); } }")]);
  await tabTo(page, await page.locator(".plots").getAttribute("aria-label"));
  const read = [await page.locator(".readout strong").textContent()];
  for (const key of ["ArrowRight", "End", "ArrowRight", "ArrowLeft", "Home"]) {
    await press(page, key);
    read.push(await page.locator(".readout strong").textContent());
  }
  assert.deepEqual(read, [1, 2, 3, 3, 2, 1].map((number) => `Collection ${number}, full`));
  assert.ok(await page.locator(".readout").isVisible());
  await press(page, "Escape");
  assert.ok(await page.locator(".readout").isHidden());
});
