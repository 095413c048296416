// What `sidle explain` shows of a pass's work.

import assert from "node:assert/strict";
import test from "node:test";

import { column, explain, projectPath, save } from "./browser.js";

const texts = (within, kind) => within.locator(`.row${kind}:visible > code`).allTextContents();
const pass = (page, name) => page.locator(".pass", { hasText: name });

const FOLDS = `define i64 @folds(i64 %n, ptr %out) {
  %sum = add i64 1, 2
  store volatile i64 %n, ptr %out
  %unused = mul i64 %n, 1
  store volatile i64 7, ptr %out
  ret i64 %sum
}`;

test("removed rows are shown where they stood, and n and p go from change to change", async (t) => {
  const page = await explain(t, save("folds.ll", FOLDS));
  const after = column(page, "IR after simplify");
  await page.getByLabel("Removed rows").check();
  assert.deepEqual(await texts(after, ".removed"), ["%sum = add i64 1, 2", "%unused = mul i64 %n, 1", "ret i64 %sum"]);
  assert.deepEqual((await texts(after, "")).slice(-3), ["store volatile i64 7, ptr %out", "ret i64 %sum", "ret i64 3"]);
  await page.getByLabel("Removed rows").uncheck();
  assert.deepEqual(await texts(after, ".removed"), []);

  const visited = [];
  for (const key of "nnnnp") {
    await page.keyboard.press(key);
    visited.push((await texts(after, ".cursor"))[0].split(" ")[0]);
  }
  assert.deepEqual(visited, ["%sum", "%unused", "ret", "%sum", "ret"]);
  await page.getByRole("button", { name: "Previous change" }).click();
  assert.equal(await after.locator(".progress").textContent(), "change 2 of 3");
});

test("each pass's rows, less the added and with the removed, are those of the pass before", async (t) => {
  const page = await explain(t, projectPath("examples/derived_pointer.sid"));
  const [count, stage] = [await page.locator(".pass").count(), column(page, /^IR /)];
  const rows = (kind) => stage.locator(`.row${kind} > code`).allTextContents();
  assert.ok(count > 5);
  for (let position = count - 1; position > 0; position--) {
    const [before, added, removed] = await Promise.all([":not(.added)", ".added", ".removed"].map(rows));
    const counts = `${added.length > 0 ? `+${added.length}` : ""}${removed.length > 0 ? `−${removed.length}` : ""}`;
    assert.equal((await page.locator(".pass").nth(position).locator("span").allTextContents()).join(""), counts);
    await page.keyboard.press("[");
    assert.deepEqual(await rows(":not(.removed)"), before);
  }
  assert.match(await stage.locator("h2").textContent(), /^IR from the front end/);
});

test("a row that only moved counts as a change, and its pass opens there", async (t) => {
  const filler = "  store volatile i64 0, ptr %out\n".repeat(100);
  const page = await explain(t, save("hoist.ll", `define void @hoist(i64 %n, ptr %out) {
entry:
${filler}  br label %loop
loop:
  %square = mul i64 %n, %n
  store volatile i64 %square, ptr %out
  br label %loop
}`));
  assert.equal(await pass(page, "licm").textContent(), "licm+1−1");
  await page.getByRole("button", { pressed: true }).click();
  await pass(page, "licm").click();
  const after = column(page, "IR after licm");
  for (const kind of [".added", ".removed"]) assert.deepEqual(await texts(after, kind), ["%square = mul i64 %n, %n"]);
  assert.ok((await after.locator(".row.added").boundingBox()).y < 880);
});
