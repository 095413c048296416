// Finding a function in `sidle explain`, and what the page says became of it.

import assert from "node:assert/strict";
import test from "node:test";

import { column, explain, MARKUP, save, showing } from "./browser.js";

const LIBRARY = `struct Index { size: int }
impl Index {
    fn build(size: int) -> Index {
        Index { size }
    }
}
fn first<T>(items: [T]) -> T {
    // The same lines make both instances.
    items[0]
}
fn number(items: [int], n: int) -> int {
    if n == 0 { first(items) } else { number(items, n - 1) + 1 }
}
fn word(items: [string], n: int) -> int {
    if n == 0 { first(items).len() } else { word(items, n - 1) + 1 }
}
fn uncalled() -> int { 7 }
fn main() {
    let n = Index::build(arg_int(0, 4)).size;
    exit(number([n], n) + word(["a"], n));
}`;

const library = (t, ...options) => explain(t, save("library.sid", LIBRARY), ...options);
const links = (within) => within.getByRole("link").allTextContents();
const fate = (page) => column(page, "No machine code").locator(".note").innerText();

/** As from another page. */
async function follow(page, hash) {
  await page.evaluate((wanted) => history.replaceState(null, "", wanted), hash);
  await page.reload();
}

test("an instance of a generic function is said to be inlined only where it was", async (t) => {
  const page = await library(t);
  for (const [instance, host] of [["user.first<int>", "user.number"], ["user.first<string>", "user.word"]]) {
    await page.getByLabel("Function").selectOption(instance);
    await showing(page, instance);
    assert.equal(await fate(page), `It was inlined into 1 function:\n${host}`);
  }
});

test("a function that folded away was still inlined, and one that nothing calls was not", async (t) => {
  const page = await explain(t, save("fates.ll", `
define internal i64 @leaf() { ret i64 3 }
define internal i64 @middle() { %n = call i64 @leaf()  ret i64 %n }
define internal i64 @dead() { ret i64 4 }
define i64 @top() { %n = call i64 @middle()  ret i64 %n }`));
  assert.deepEqual(await page.locator("option").allTextContents(), ["leaf (inlined)", "middle (inlined)", "dead (removed)", "top"]);
  await follow(page, "#leaf");
  assert.equal(await fate(page), "It was inlined into 1 function:\nmiddle (inlined)\nFrom there it was inlined into:\ntop");
  await follow(page, "#dead");
  assert.match(await fate(page), /^The optimiser removed it/);
});

test("a link opens its function, however it is escaped", async (t) => {
  const page = await library(t, "-O0");
  for (const [hash, name] of [
    ["#user.Index::build", "user.Index::build"],
    ["#user.Index%3a%3Abuild", "user.Index::build"],
    ["#Index::build", "user.Index::build"],
    ["#user.first<string>", "user.first<string>"],
    ["#user.first%3Cint%3E", "user.first<int>"],
  ]) {
    await follow(page, hash);
    await showing(page, name);
    assert.equal(await page.getByLabel("Function").inputValue(), name);
  }
});

test("a link to no function, or to several, says so and shows none", async (t) => {
  const page = await library(t, "-O0");
  for (const name of ["user.uncalled", "100%", MARKUP, "user.Table::build"]) {
    await follow(page, `#${name}`);
    assert.deepEqual(await page.locator("h2").allTextContents(), [`No function is named “${name}”`]);
    assert.equal(await page.getByLabel("Function").inputValue(), "");
  }
  await page.getByRole("link", { name: "user.Index::build" }).click();
  await showing(page, "user.Index::build");

  await page.evaluate(() => (location.hash = "user.first"));
  await page.getByText("“user.first” names 2 functions").waitFor();
  assert.deepEqual(await links(page), ["user.first<int>", "user.first<string>"]);
  await page.goBack();
  await showing(page, "user.Index::build");
});

test("a line opens the function that has it, asks which of several, or says that it has no code", async (t) => {
  const page = await library(t, "-O0");
  const click = (text) => page.locator(".line", { hasText: text }).click();
  await click("fn uncalled");
  assert.equal(await page.locator(".notice").innerText(), "No instruction comes from line 17.");
  await showing(page, "user.main");
  await click("fn build");
  await showing(page, "user.Index::build");
  await click("The same lines");
  assert.deepEqual(await links(page), ["user.first<int>", "user.first<string>"]);
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await showing(page, "user.first<string>");
});

test("the filter narrows the menu, which still names the function on show", async (t) => {
  const page = await library(t, "-O0");
  await page.keyboard.type("/User.FIRST");
  assert.match(await page.locator(".notice").innerText(), /^2 of \d+ functions\nuser.first<int>\nuser.first<string>$/);
  assert.deepEqual(await page.locator("option:not([hidden])").allTextContents(), ["user.first<int>", "user.first<string>"]);
  assert.equal(await page.getByLabel("Function").inputValue(), "user.main");
  await page.keyboard.type("<s\n");
  await showing(page, "user.first<string>");
  assert.ok(await page.locator(".notice").isHidden());

  await page.keyboard.type("/np[");
  assert.match(await page.locator(".notice").innerText(), /^0 of/);
  await page.keyboard.press("Escape");
  assert.equal(await page.getByRole("searchbox").inputValue(), "");
});

test("a call opens a function whose name the IR escapes, and the address keeps it", async (t) => {
  const page = await explain(t, save("names.ll", `
define void @"é \\22 50%41]"() {
  ret void
}
define void @main() {
  call void @"é \\22 50%41]"()
  ret void
}`), "-O0");
  for (const title of [/^IR /, "Machine code"]) {
    await follow(page, "#main");
    await column(page, title).locator(".symbol:visible", { hasText: "50%41" }).click();
    await page.reload();
    assert.equal(await page.getByLabel("Function").inputValue(), 'é " 50%41]', `${title}`);
  }
});
