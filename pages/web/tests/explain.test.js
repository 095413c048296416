import assert from "node:assert/strict";
import test from "node:test";

import { column, explain, marked, MARKUP, MARKUP_NAME, projectPath, save, showing } from "./browser.js";

const VIEW = projectPath("examples/derived_pointer.sid");

test("a source line is highlighted in every column, those opened later too", async (t) => {
  const page = await explain(t, VIEW);
  await page.locator(".line", { hasText: "gc_collect();" }).click();
  await page.getByRole("button", { name: "front end" }).click();
  assert.match(await marked(page, "Source"), /^15 +gc_collect\(\);$/);
  assert.equal(await marked(page, "IR from the front end"), "15call void @sidle_gc()");
  assert.match(await marked(page, "IR after barriers"), /statepoint @sidle_gc\(\) live\(.*\n.*relocate/);
  assert.match(await marked(page, "Machine code"), /call @sidle_gcroots .*derived from/);
  assert.match(await marked(page, "Stack maps"), /^\w{4}@sidle_gcline 15$/);
  await page.keyboard.press("Escape");
  assert.equal(await page.locator(".marked").count(), 0);
});

test("a derived pointer is followed to its source, its relocate and its slot", async (t) => {
  const page = await explain(t, VIEW);
  const pointer = page.locator(".safepoint", { hasText: "@sidle_gc" }).locator(".derived");
  const [name, place] = await Promise.all([":scope > .value", ".place"].map((part) => pointer.locator(part).textContent()));
  await pointer.locator(":scope > .value").click();
  assert.match(await marked(page, "Source"), /let balance =/);
  assert.match(await marked(page, "IR after barriers"), new RegExp(`${name}.1 = relocate ${name} from ${name}.base`));
  assert.equal(await marked(page, "Machine code", ".value"), place);
});

test("a highlight that is out of sight is scrolled to", async (t) => {
  const page = await explain(t, VIEW);
  await page.locator(".line", { hasText: "account.owner" }).click();
  for (const title of ["IR after barriers", "Machine code", "Stack maps"]) {
    const { y } = await column(page, title).locator(".row.marked").first().boundingBox();
    assert.ok(y > 100 && y < 880, `${title} has it at ${y}`);
  }
});

test("passes that changed nothing are folded, and the others open and close", async (t) => {
  const page = await explain(t, save("sum.ll", "define i64 @sum() {\n  %sum = add i64 1, 2\n  ret i64 %sum\n}\n"));
  assert.deepEqual(await page.locator(".pass").allTextContents(), ["front end", "simplify+1−2"]);
  assert.match(await page.locator(".idle").last().getAttribute("title"), /newgvn.*rs4gc, barriers$/);
  assert.match(await column(page, "IR after simplify").locator(".row.added").textContent(), /ret i64 3/);
  await page.getByRole("button", { name: "simplify" }).click();
  assert.equal(await column(page, "IR after simplify").count(), 0);
});

test("functions are reached from the menu, the source, a call and the history", async (t) => {
  const source = "fn twice(n: int) -> int {\n    n * 2\n}\n\nfn main() {\n    println(\"{twice(arg_int(0, 4))}\");\n}\n";
  const file = save("twice.sid", source);
  const page = await explain(t, file, "-O0");
  assert.deepEqual(await page.locator("optgroup").first().locator("option").allTextContents(), ["user.twice", "user.main"]);
  await showing(page, "user.main");
  await page.locator(".line", { hasText: "n * 2" }).click();
  await showing(page, "user.twice");
  await page.goBack();
  await column(page, "Machine code").getByText("@prelude.arg_int").click();
  await showing(page, "prelude.arg_int");

  const optimised = await explain(t, file);
  await optimised.getByLabel("Function").selectOption("user.twice");
  await column(optimised, "No machine code").getByRole("link", { name: /main$/ }).click();
  await column(optimised, "Stack maps").waitFor();
});

test("markup in a file's name, its source and its names stays text", async (t) => {
  const source = await explain(t, save(MARKUP_NAME, `fn main() {\r\n    println("${MARKUP}"); // ${MARKUP}\r\n}`));
  assert.equal(await source.locator("h1").textContent(), MARKUP_NAME);
  assert.equal(await source.locator(".line.used code").last().textContent(), `    println("${MARKUP}"); // ${MARKUP}`);
  const ir = await explain(t, save("names.ll", `define i64 @"${MARKUP}"(i64 %"${MARKUP}") {\n  ret i64 %"${MARKUP}"\n}`));
  await ir.locator(".instruction .value").click();
  assert.equal(await ir.locator("option").textContent(), MARKUP);
  assert.equal(await ir.locator(".value.marked").count(), 2);
  for (const page of [source, ir]) assert.equal(await page.locator("img").count(), 0);
});
