// Writes pages with the command that `cargo test` built, and opens them in the Chromium on the path.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

export const projectPath = (relative) => fileURLToPath(new URL(`../../../${relative}`, import.meta.url));
const sidle = process.env.SIDLE ?? projectPath("target/debug/sidle");
const folder = mkdtempSync(join(tmpdir(), "sidle-pages-"));
const browser = await chromium.launch({
  executablePath: execFileSync("which", ["chromium"], { encoding: "utf8" }).trim(),
  chromiumSandbox: process.getuid() !== 0,
  args: ["--disable-gpu", "--disable-quic"],
});

after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

export const MARKUP = "</script><!--<script><img src=x onerror=alert(1)>";
/** A file's name can hold no slash. */
export const MARKUP_NAME = "<img src=x onerror=alert(1)>&amp;.sid";

export function save(name, text) {
  writeFileSync(join(folder, name), text);
  return name;
}

/** Runs a command that writes `page.html`, and opens that. The test fails if the page errs or asks for anything. */
async function open(test, command, { status = 0, programArguments = [], ...options } = {}) {
  const ran = spawnSync(sidle, [...command, "page.html", ...programArguments], { cwd: folder, encoding: "utf8" });
  assert.equal(ran.status, status, ran.stderr);
  const page = await browser.newPage({ viewport: { width: 1600, height: 900 }, offline: true, ...options });
  const [url, problems] = [pathToFileURL(join(folder, "page.html")).href, []];
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("console", (message) => problems.push(message.text()));
  page.on("request", (request) => request.url().startsWith(url) || problems.push(request.url()));
  test.after(async () => {
    await page.close();
    assert.deepEqual(problems, []);
  });
  await page.goto(url);
  return page;
}

export const explain = (t, file, ...options) => open(t, ["explain", file, ...options, "-o"]);
export const column = (page, title) => page.locator(".column", { has: page.locator("h2", { hasText: title }) });
/** Waits until the page shows this function. */
export const showing = (page, name) =>
  page.locator(".heading .symbol").getByText(/^[\w.]+$/.test(name) ? `@${name}` : `@"${name}"`, { exact: true }).first().waitFor();
export const marked = async (page, title, kind = ".row") =>
  (await column(page, title).locator(`${kind}.marked:visible`).allTextContents()).join("\n");

export const report = (t, run, options) => open(t, ["run", ...run, "--gc-report"], options);
export const cells = (row) => row.locator("td").allTextContents();
export const tile = (page, name) => page.locator(".tile", { hasText: name }).locator("strong").textContent();
