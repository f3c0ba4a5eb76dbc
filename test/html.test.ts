import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { Home } from "./support/home.js";
import { HAIKU, OPUS, SONNET } from "./support/logs.js";

const executablePath = (process.env.PATH ?? "")
  .split(delimiter)
  .flatMap((folder) => ["chromium", "chromium-browser", "google-chrome"].map((name) => join(folder, name)))
  .find(existsSync);
if (!executablePath) process.stderr.write("Skipped the browser tests: there is no Chromium on the PATH.\n");

describe.skipIf(!executablePath)("the HTML page", () => {
  let browser = null;
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath, args: ["--disable-background-networking"] });
  });
  afterAll(() => browser?.close());

  const THREE = [
    { type: "Plan", ran: [OPUS, OPUS] },
    { call: { model: "haiku" }, ran: [HAIKU, SONNET], description: "The wrong one" },
    { call: { model: "haiku" }, ran: [HAIKU] },
  ];

  async function open(command, launches, context = {}) {
    const home = new Home();
    const session = home.session();
    for (const launch of launches) session.launch(launch);
    const file = join(home.path, "page.html");
    expect(home.save(session).run([command, "--output", file])).toEqual({ status: 0, stdout: "", stderr: "" });
    const page = await browser.newPage(context);
    onTestFinished(() => page.close());
    const events = [];
    page.on("request", (request) => events.push(request.url()));
    page.on("console", (message) => events.push(message.text()));
    page.on("pageerror", (error) => events.push(error.message));
    await page.goto(pathToFileURL(file).href);
    expect(events).toEqual([pathToFileURL(file).href]);
    return page;
  }

  test("leads with the answer, then findings and advice, and marks a wrong model by more than colour", async () => {
    const page = await open("report", THREE);
    expect(await page.textContent("h1")).toMatch(/^1 of 3 agents ran on another model/);
    expect((await page.locator("h2").allTextContents()).slice(0, 4)).toEqual([
      "Findings",
      expect.stringContaining("What to change"),
      "Timeline",
      "Cost per agent",
    ]);
    const timeline = page.locator("svg.wide").first();
    expect(await timeline.locator("a rect").count()).toBe(5);
    expect(await timeline.textContent()).toMatch(/✕\sgeneral-purpose:\sThe\swrong\sone/);
  });

  test("sorts a table by value and back, and opens an agent, by keyboard and from a bar", async () => {
    const page = await open("report", THREE);
    const table = page.locator("table").nth(1);
    const names = () => table.locator("tbody td:first-child").allTextContents();
    const first = await names();
    await table.getByRole("button", { name: "Cost" }).press("Enter");
    expect(await names()).toEqual(["├ Plan", "main", "├ general-purpose", "└ general-purpose"]);
    await page.keyboard.press("Enter");
    await page.keyboard.press("Enter");
    expect(await names()).toEqual(first);

    await page.locator("summary").first().press("Enter");
    await page.locator("svg.wide a rect").nth(1).click();
    expect(await page.locator("details[open] summary b").allTextContents()).toEqual(["main", "Plan"]);
    expect(await page.locator("details[open] h3").allTextContents()).toEqual(
      expect.arrayContaining(["Startup", "Requests"]),
    );
  });

  test.each(["report", "summary"])("of a %s fits a phone, in the dark", async (command) => {
    const page = await open(command, THREE, { viewport: { width: 360, height: 700 }, colorScheme: "dark" });
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
    expect(await page.evaluate(() => getComputedStyle(document.body).backgroundColor)).toBe("rgb(17, 21, 27)");
    expect(await page.locator("svg.narrow:visible").count()).toBe(2);
    expect(await page.locator("svg.wide:visible").count()).toBe(0);
  });

  test.each(["report", "summary"])("of a %s shows hostile text as text", async (command) => {
    const hostile = `</title></svg></script><img src=x onerror="alert(1)"><b id="planted">&amp;'`;
    const page = await open(command, [{ type: hostile, description: hostile, ran: [OPUS, hostile] }]);
    expect(await page.locator("img, #planted").count()).toBe(0);
    expect(await page.locator("script").count()).toBe(1);
    expect(await page.locator("td", { hasText: hostile }).count()).toBeGreaterThan(0);
  });

  test("holds every one of 500 agents", async () => {
    const page = await open("report", Array(500).fill({}));
    expect(await page.locator("details").count()).toBe(501);
    expect(await page.locator("svg.wide").first().locator("a rect").count()).toBe(501);
  });
});
