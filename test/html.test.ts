import { existsSync, statSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { Home, reader } from "./support/home.js";
import { HAIKU, OPUS, START } from "./support/logs.js";

const executablePath = (process.env.PATH ?? "")
  .split(delimiter)
  .flatMap((folder) => ["chromium", "chromium-browser", "google-chrome"].map((name) => join(folder, name)))
  .find(existsSync);
if (!executablePath) process.stderr.write("Skipped the browser tests: there is no Chromium on the PATH.\n");

const DAY_MS = 86_400_000;

/** Three days' sessions. The dearest is the second, in which an agent ran on the wrong model. */
function history(text = "Count the stock") {
  const home = new Home().write(reader({ model: "haiku" }));
  for (const [day, title] of ["Banner", "Stocktake", "Prices"].entries()) {
    const session = home.session({ id: `s${day}`, time: START + day * DAY_MS });
    session.main
      .add({ type: "ai-title", aiTitle: day === 0 ? `${title} ${text}` : title })
      .reply(OPUS, { output: 900 * day });
    if (day === 1) {
      const ran = (log) => {
        log.reply(OPUS, { write: 90_000 }).wait(10).reply(OPUS, { write: 95_000 });
        log.add({ type: "system", subtype: "compact_boundary" }).reply(OPUS, { write: 20_000 });
      };
      session.launch({ type: "reader", description: text, ran });
      session.main.wait(300);
      session.workflow(text, [{ label: "Tills", ran: [HAIKU] }]);
    }
    home.save(session);
  }
  return home;
}

describe.skipIf(!executablePath)("the page", () => {
  let browser = null;
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath, args: ["--disable-background-networking"] });
  });
  afterAll(() => browser?.close());

  async function open(home, args = ["summary"], context = {}) {
    const file = join(home.path, "page.html");
    expect(home.run([...args, "--output", file])).toEqual({ status: 0, stdout: "", stderr: "" });
    const page = await browser.newPage(context);
    const events = new Set();
    page.on("request", (request) => events.add(request.url().split("#")[0]));
    page.on("console", (message) => events.add(message.text()));
    page.on("pageerror", (error) => events.add(error.message));
    onTestFinished(async () => {
      await page.close();
      expect([...events]).toEqual([pathToFileURL(file).href]);
    });
    await page.goto(pathToFileURL(file).href);
    return page;
  }
  const isAt = (page, title) => expect.poll(() => page.title()).toBe(`${title} · subcost`);
  const firstColumn = (page) => page.locator("table").first().locator("tbody td:first-child").allTextContents();
  const AGENT = "reader: Count the stock · Stocktake · History";

  /** Calls `look` on the history, the dearest session and its dearest agent. */
  async function onEachView(page, look) {
    for (const link of ["tbody a", ".item a", null]) {
      await look();
      if (!link) return;
      const before = await page.title();
      await page.locator(link).first().click();
      await expect.poll(() => page.title()).not.toBe(before);
    }
  }

  test.each([["summary"], ["report", "../.claude"]])(
    "of %s leads by keyboard to the dearest agent, and survives reload and Back",
    async (...args) => {
      const page = await open(history(), args);
      const tabTo = async (text) => {
        for (let presses = 0; (await page.evaluate(() => document.activeElement.textContent)) !== text; presses++) {
          expect(presses).toBeLessThan(40);
          await page.keyboard.press("Tab");
        }
        await page.keyboard.press("Enter");
      };
      expect(await firstColumn(page)).toEqual(["Stocktake", "Prices", "Banner Count the stock"]);
      await tabTo("Stocktake");
      await isAt(page, "Stocktake · History");
      await tabTo("reader: Count the stock");
      await isAt(page, AGENT);
      await page.reload();
      await isAt(page, AGENT);
      expect(await page.textContent("h1")).toMatch(/3 requests.*\$1\.03/);
      expect(await page.locator(".plot .miss, .plot .compaction").allTextContents()).toEqual(["▲", "◆"]);
      await page.getByRole("slider").press("ArrowLeft");
      expect(await page.textContent("output")).toMatch(/Request 2 .*95\.0k tokens.*cache miss/);
      await page.goBack();
      await isAt(page, "Stocktake · History");
      await page.locator("nav a").first().click();
      await isAt(page, "History");
    },
  );

  test("sorts and filters its sessions, keeps both in the address, and leads from a day to its sessions", async () => {
    const page = await open(history());
    await page.getByRole("button", { name: "Started" }).click();
    await page.getByRole("searchbox").fill("stock");
    await page.reload();
    expect(await firstColumn(page)).toEqual(["Banner Count the stock", "Stocktake"]);
    expect(await page.locator(".days li").last().textContent()).toBe("2025-12-03 Wed$0.036");
    await page.getByRole("link", { name: "2025-12-03" }).click();
    await expect.poll(() => firstColumn(page)).toEqual(["Prices"]);
  });

  test("of one session folds idle hours, keeps its axis in view, and drops the tree when sorted", async () => {
    const page = await open(history(), ["report", "s1"], { viewport: { width: 1280, height: 100 } });
    await isAt(page, "Stocktake");
    expect(await page.textContent(".timeline figcaption")).toMatch(/has a finding.*folded: 5h/);
    await page
      .locator(".lanes li")
      .last()
      .evaluate((row) => row.scrollIntoView({ block: "center" }));
    expect((await page.locator(".axis").boundingBox()).y).toBe(0);
    const indented = page.locator('td[style*="padding-left"]');
    expect(await indented.count()).toBe(2);
    await page.getByRole("button", { name: "Requests" }).press("Enter");
    expect(await indented.count()).toBe(0);
  });

  test.each([
    ["a phone", 360, "screen"],
    ["a laptop", 1280, "screen"],
    ["paper", 700, "print"],
  ])("clips nothing on %s, and shows every cost and verdict", async (_, width, media) => {
    const page = await open(history("A rather long description of a task ".repeat(3)), ["summary"], {
      viewport: { width, height: 700 },
    });
    await page.emulateMedia({ media });
    await onEachView(page, async () => {
      expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(width);
      expect(await page.locator("th:not(:visible)").allTextContents()).not.toEqual(
        expect.arrayContaining([expect.stringMatching(/^(Cost|Verdict)$/)]),
      );
    });
  });

  test("shows hostile text as text, and no backtick or path of the machine", async () => {
    const hostile = `</title></script><img src=x onerror="alert(1)"><b id="planted">&amp;'`;
    const home = history(hostile);
    const page = await open(home);
    await onEachView(page, async () => {
      expect(await page.locator("img, #planted").count()).toBe(0);
      const text = (await page.textContent("header")) + (await page.textContent("main"));
      expect(text).toContain(hostile);
      expect(text).not.toMatch(new RegExp(`\`|--all|${home.path}`));
    });
  });

  test("holds 2,000 sessions in under 10 MB, says what it left out, and keeps the dearest", async () => {
    const home = new Home();
    for (let n = 0; n < 2000; n++) {
      const session = home.session({ id: `s${n}`, time: START + n * 3_600_000 });
      for (const _ of [1, 2])
        session.launch({ ran: (log) => log.reply(OPUS, { write: 9000, output: n === 1234 ? 900_000 : n }) });
      home.save(session);
    }
    const page = await open(home);
    expect(statSync(join(home.path, "page.html")).size).toBeLessThan(10_000_000);
    expect(await page.textContent("main")).toMatch(/of 2,000 sessions are only listed/);
    await page.locator("tbody a").first().click();
    await isAt(page, "Session s1234 · History");
    await page.locator("tbody a").last().click();
    await expect.poll(() => page.textContent("h1")).toContain("$18.0");
  });
});
