import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { chromiumPath, launchChromium } from "../../scripts/bench/page.mjs";
import { usd } from "../../src/table/units.js";
import { closureOf } from "../support/closure.js";
import { dieOn } from "../support/crowd.js";
import { Run } from "../support/events.js";
import { Home, reader, unwrapped } from "../support/home.js";
import { HAIKU, OPUS, START, toolUse } from "../support/logs.js";
import { subscriber } from "../support/subscriber.js";
import { CROWDED_ID, teamHistory } from "../support/team-history.js";

if (!chromiumPath) process.stderr.write("Skipped the browser tests: there is no Chromium on the PATH.\n");

const CROWDED = `#/session/${CROWDED_ID}`;
const AGENT = `${CROWDED}/agent/a5ca1ab1e0000000`;

test("the page's script needs nothing of Node and no package", () => {
  expect(closureOf("src/page/browser/main.ts").outside).toEqual([]);
});

describe.skipIf(!chromiumPath)("the page", () => {
  let browser = null;
  let home = null;
  let team = null;
  let teamPage = null;
  let pages = 0;
  const cleanUps = [];

  function pageOf(from, args) {
    const file = join(from.path, `page-${++pages}.html`);
    expect(from.run([...args, "--output", file])).toEqual({ status: 0, stdout: "", stderr: "" });
    return file;
  }

  beforeAll(async () => {
    browser = await launchChromium();
    home = new Home("shop", (remove) => cleanUps.push(remove));
    team = teamHistory(home);
    teamPage = pageOf(home, ["summary", team]);
  }, 240_000);
  afterAll(async () => {
    await browser?.close();
    for (const cleanUp of cleanUps) cleanUp();
  });

  /** Every test also holds that the page asks for nothing but itself, and raises no error. */
  async function open(hash = "", { file = teamPage, ...context } = {}) {
    const page = await browser.newPage({ timezoneId: "UTC", ...context });
    const events = new Set();
    page.on("request", (request) => events.add(request.url().split("#")[0]));
    page.on("console", (message) => events.add(message.text()));
    page.on("pageerror", (error) => events.add(error.message));
    onTestFinished(async () => {
      await page.close();
      expect([...events]).toEqual([pathToFileURL(file).href]);
    });
    await page.goto(pathToFileURL(file).href + hash);
    await page.waitForSelector("main h1");
    return page;
  }
  async function follow(page, step) {
    await page.evaluate(() => document.querySelector("main h1").classList.add("old"));
    await step();
    await page.waitForSelector("main h1:not(.old)");
  }
  const click = (page, selector) => follow(page, () => page.locator(selector).first().click());
  const go = (page, hash) => follow(page, () => page.evaluate((to) => location.assign(to), hash));
  const texts = (page, selector) => page.locator(selector).allTextContents();
  const dollars = (text) => Number(/\$([\d,.]*\d)/.exec(text)[1].replaceAll(",", ""));
  const sum = (amounts) => amounts.reduce((total, amount) => total + amount, 0);
  const focused = (page) => page.evaluate(() => document.activeElement.textContent);
  const agentNames = (page, section = "#timeline") => texts(page, `${section} tbody .name > :first-child`);
  /** What is drawn in an element's tooltip, if one shows. */
  const tipOf = (locator) => locator.evaluate((element) => getComputedStyle(element, "::after").content);

  /** The total, every list, the chart, the breakdown and the advice are what the command says. */
  async function expectFiguresOf(page, args) {
    const { total, advice, breakdown, tally, sessions } = home.json(["summary", ...args]);
    expect(await page.textContent(".figures dd")).toBe(usd(total.costUsd));
    expect(await page.textContent("h1 + p")).toMatch(new RegExp(`^${sessions} session`));
    expect((await texts(page, "#sessions tfoot td"))[2]).toBe(String(tally.agents));
    for (const more of await page.locator("#advice > .more").all()) await more.click();
    expect(dollars(await page.textContent("#breakdown li"))).toBeCloseTo(Object.values(breakdown)[0], 1);
    const savings = advice.filter(({ savingUsd }) => savingUsd > 0).map(({ savingUsd }) => usd(savingUsd));
    const titles = await texts(page, "#advice strong");
    expect(titles.flatMap((title) => /\$[\d.]*\d/.exec(title) ?? [])).toEqual(savings);

    for (const more of await page.locator("#sessions .more").all()) await more.click();
    const bars = await page.locator(".columns a").evaluateAll((all) => all.map((bar) => bar.ariaLabel));
    const lists = ["#sessions tbody td:nth-last-child(2)", "#by-type .label + .num", "#by-model .label + .num"];
    for (const amounts of [bars, ...(await Promise.all(lists.map((list) => texts(page, list))))]) {
      if (amounts.length === 0) continue;
      expect(Math.abs(sum(amounts.map(dollars)) - total.costUsd)).toBeLessThan(0.0051 * amounts.length);
    }
  }

  test.each([
    ["a person", "#by-source a:has-text('bob')", ["--source", "bob"]],
    ["a type", "#by-type a:has-text('Plan')", ["--type", "Plan"]],
    ["a model", "#over-time figcaption a:has-text('sonnet')", ["--model", "sonnet"]],
    ["a day", ".columns a[aria-label*='Dec 19,']", ["--since", "2025-12-19", "--until", "2025-12-19"]],
  ])("is all about %s after one click, and all about everything after Back", async (_, link, flags) => {
    const page = await open();
    await click(page, link);
    await expectFiguresOf(page, [team, ...flags]);
    await follow(page, () => page.goBack());
    await expectFiguresOf(page, [team]);
  });

  test("tells two projects of one name apart, and combines filters", async () => {
    const page = await open();
    expect(await texts(page, "#by-project .label")).toEqual(["north/shop", "south/shop", "billing", "handbook"]);
    await click(page, "#by-project a:has-text('south')");
    await page.getByLabel("Type").selectOption("reviewer");
    const { rows } = home.json(["summary", team, "--by", "project", "--type", "reviewer"]);
    const { costUsd } = rows.find(({ key }) => key.project === "/srv/south/shop");
    expect(await page.textContent(".figures dd")).toBe(usd(costUsd));
    await page.getByLabel("Search").pressSequentially("no such title");
    expect(await page.textContent("h1")).toBe("No session matches these filters.");
    await click(page, "text=Show every session");
    await expectFiguresOf(page, [team]);
  });

  test("holds only what the flags take, and filters within that", async () => {
    const flags = ["--model", "opus", "--since", "2025-12-10T10:20"];
    const file = pageOf(home, ["summary", team, ...flags, "--by", "source"]);
    expect(readFileSync(file, "utf8")).not.toContain("proofread page");
    const page = await open("", { file });
    await expectFiguresOf(page, [team, ...flags]);
    expect(await texts(page, "[data-name='By source'] tbody td:first-child")).toEqual(["ann", "bob", "cy"]);
    await click(page, "#by-type a:has-text('general-purpose')");
    await expectFiguresOf(page, [team, ...flags, "--type", "general-purpose"]);
  });

  test("has the same figures when it is redacted", async () => {
    const page = await open("#/?source=cy", { file: pageOf(home, ["summary", team, "--redact"]) });
    await expectFiguresOf(page, [team, "--source", "cy"]);
  });

  test("draws time on an axis, with the days on which nothing ran, and a day by the hour", async () => {
    const page = await open("#/?source=cy&from=2025-12-01&to=2025-12-31");
    expect(await page.locator(".columns > *").count()).toBe(31);
    expect(await page.locator(".columns > span").count()).toBeGreaterThan(0);
    await click(page, ".columns a");
    expect(await page.textContent("#over-time h2")).toBe("Cost per hour, by model");
    expect(await page.locator(".columns > *").count()).toBe(24);
  });

  test("gives the timeline most of the width, with round ticks, and zooms to a workflow", async () => {
    const page = await open(CROWDED);
    const workflows = ["Workflow draft", "Workflow proofread", "Workflow publish"];
    expect(await agentNames(page)).toEqual(["Main conversation", "Map the catalogue", "Check the links", ...workflows]);
    expect((await page.locator(".track").first().boundingBox()).width).toBeGreaterThan(0.6 * 1280);
    expect((await texts(page, "#timeline em")).slice(0, 3)).toEqual(["10:15", "10:30", "10:45"]);
    expect(await page.locator("#timeline b.failed").count()).toBe(6);
    expect(await page.textContent("#timeline figcaption")).toMatch(/idle time, folded: 4h/);

    await page.getByRole("button", { name: "Workflow draft" }).click();
    await page.locator("#timeline").getByRole("button", { name: "Show 36 more" }).click();
    await follow(page, () => page.reload());
    expect((await agentNames(page)).length).toBe(61);
    expect((await texts(page, "#timeline em")).slice(0, 3)).toEqual(["10:55", "11:00", "11:05"]);
    await click(page, "#timeline tr:has-text('draft page 8 ') .track i");
    expect(await page.title()).toBe("draft page 8 · Rewrite the product pages · History · subcost");
  });

  test("shows a bar's details on hover and on focus", async () => {
    const page = await open(CROWDED);
    const row = page.locator("#timeline tr:has-text('Map the catalogue')");
    const track = row.locator(".track");
    expect(await tipOf(track)).toBe("none");
    await row.getByRole("link").focus();
    expect(await tipOf(track)).toMatch(/at work · 57 requests/);
    await page.locator("h1").focus();
    await track.hover();
    expect(await tipOf(track)).toMatch(/at work · 57 requests/);
  });

  function pageWith(write, command = "report") {
    const own = new Home();
    const session = own.session({ id: "s1" });
    write(session, own);
    return pageOf(own.save(session), [command]);
  }

  test("draws a pause within an hour as one, none at the turn of an hour, and finds the slowest agent", async () => {
    const file = pageWith((session) => {
      session.launch({ description: "Paused", ran: (log) => log.reply(OPUS).wait(28).reply(OPUS) });
      session.main.wait(30);
      session.launch({ description: "Steady", ran: (log) => log.reply(HAIKU).wait(2).reply(HAIKU) });
    });
    const page = await open("", { file });
    const barsOf = (name) => page.locator(`#timeline tr:has-text('${name}') .track i`).count();
    expect([await barsOf("Paused"), await barsOf("Steady")]).toEqual([2, 1]);
    await page.getByRole("button", { name: "Time (est.)" }).click();
    expect((await agentNames(page, "#agents")).filter((name) => !name.startsWith("Main"))).toEqual([
      "Steady",
      "Paused",
    ]);
  });

  test("counts long calls and long replies as work, but no wait for a resume, and nothing that a filter leaves out", async () => {
    const call = (log, model, minutes) => log.reply(model, {}, { blocks: [toolUse("Bash")] }).wait(minutes);
    const file = pageWith((session) => {
      const launch = (description, ran) => session.launch({ description, ran });
      launch("Builds", (log) => call(call(log, OPUS, 12), OPUS, 60).reply(OPUS));
      launch("Thinks", (log) => log.reply(OPUS).user("Go on.").wait(5).reply(OPUS, { output: 20_000 }));
      launch("Resumed", (log) => dieOn(log.reply(OPUS).wait(9).user("Go on."), 401));
      launch("Switches", (log) => call(call(call(log, OPUS, 0), HAIKU, 8), HAIKU, 0).reply(OPUS));
    });
    const page = await open("", { file });
    const timeOf = (name) => page.textContent(`#agents tr:has-text('${name}') td:nth-last-child(2)`);
    const minutesOf = async (name) => Number(/^(\d+)m/.exec(await timeOf(name))?.[1] ?? 0);
    expect(await Promise.all(["Builds", "Thinks", "Resumed", "Switches"].map(minutesOf))).toEqual([22, 5, 0, 8]);
    await go(page, "#/?model=opus");
    expect(await minutesOf("Switches")).toBe(0);
    expect(await page.textContent("h1")).toContain("opus-5-6 then haiku-5-5");
  });

  test("has a workflow's agents that never got a reply on the timeline, and keeps the focus when it zooms", async () => {
    const file = pageWith((session) => {
      session.launch();
      const agents = session.workflow("batch", [{}, { ran: [], state: "error" }]);
      dieOn(agents[1].transcript, 401);
    });
    const page = await open("", { file });
    expect(await page.textContent("#timeline tr:has-text('Workflow') .name")).toBe(
      "Workflow batch 2 agents 1\u00a0failed",
    );
    await follow(page, () => page.getByRole("button", { name: "Workflow batch" }).press("Enter"));
    expect([await focused(page), await page.locator("#timeline b.failed").count()]).toEqual(["Workflow batch", 2]);
    await follow(page, () => page.goBack());
    expect(await page.getAttribute("#timeline [aria-expanded]", "aria-expanded")).toBe("false");
  });

  test("holds whole days against whole days, and none that the page has only a part of", async () => {
    const page = await open("#/?from=2025-12-25");
    const before = home.json(["summary", team, "--since", "2025-12-18", "--until", "2025-12-24"]).total;
    expect(await page.textContent(".figures small")).toBe(`${usd(before.costUsd)} in the 7 days before`);
    const file = pageOf(home, ["summary", team, "--since", "2025-12-04T09:00"]);
    const cut = await open("#/?from=2025-12-05&to=2025-12-05", { file });
    expect(await cut.locator(".figures small").count()).toBe(0);
  });

  test("finds agents by all that their list shows", async () => {
    const page = await open();
    for (const word of ["reviewer", "haiku", "failed"]) {
      await page.getByLabel("Search").fill(word);
      const rows = await texts(page, "#agents tbody tr:has(a)");
      expect([rows.length > 0, rows.filter((row) => !row.includes(word))], word).toEqual([true, []]);
    }
  });

  test("keeps projects apart that are known only by their log folders", async () => {
    const file = pageWith((_, own) => {
      for (const folder of ["-home-ann-web-app", "-home-ann-mobile-app"]) {
        const session = own.session({ cwd: undefined });
        session.main.reply(OPUS);
        own.save(session, join(own.projects, folder));
      }
    }, "summary");
    expect(await texts(await open("", { file }), "[aria-label=Project] option")).toEqual([
      "All",
      "mobile/app",
      "web/app",
    ]);
  });

  test("lists all agents together, dearest first, with what was expected and dollars that add up", async () => {
    const page = await open(`${CROWDED}?rows.agents=200`);
    const titles = ["Agent", "Expected", "Ran on", "Startup", "Writes", "Reads", "Output", "Time (est.)", "Cost"];
    expect(await texts(page, "#agents th")).toEqual(titles);
    const costs = (await texts(page, "#agents td:last-child")).map(dollars);
    expect([costs.length, costs]).toEqual([115, costs.toSorted((a, b) => b - a)]);
    const cells = await texts(page, "#agents tr:has-text('Check the links') td");
    expect(cells.slice(1, 3)).toEqual(["haiku", "sonnet-5-6 !"]);
    expect(Math.abs(sum(cells.slice(3, 7).map(dollars)) - dollars(cells[8]))).toBeLessThan(0.025);
  });

  test("lists each cause of failure, and marks a workflow's killed agents", async () => {
    const file = pageWith((session) => {
      for (const status of [529, 529, 401]) session.launch({ ran: (log) => dieOn(log.reply(OPUS), status) });
      session.workflow("cut", [{ state: "progress" }]);
      const [[name, run]] = Object.entries(session.sideFiles);
      session.sideFiles[name] = run.replace('"completed"', '"killed"');
    });
    const page = await open("", { file });
    const titles = (await texts(page, "#findings strong")).map((title) => title.split(",")[0]);
    expect(titles).toEqual(["2 agents failed (status 529)", "1 agent failed (status 401)", "1 agent was killed"]);
    expect(await texts(page, "#timeline tr:has-text('Workflow') .killed")).toEqual([" 1\u00a0killed", "■"]);
  });

  test("lists an agent's compactions and its dearest requests", async () => {
    const page = await open(AGENT);
    expect(await page.textContent("#compactions p")).toMatch(/^Before request 43: from 65k to 24k tokens\.$/);
    expect(await page.textContent("#requests")).toContain("50 other requests");
  });

  test("leads with advice whose line can be copied, and holds a period against the one before", async () => {
    const page = await open("#/?from=2025-12-15&to=2025-12-21", { permissions: ["clipboard-read", "clipboard-write"] });
    expect(await page.locator("section").first().getAttribute("id")).toBe("advice");
    await page.getByRole("button", { name: "Copy" }).first().click();
    await page.waitForSelector("text=Copied");
    expect(await page.evaluate(() => navigator.clipboard.readText())).toBe(await page.textContent("pre code"));
    const before = home.json(["summary", team, "--since", "2025-12-08", "--until", "2025-12-14"]).total;
    expect(await page.textContent(".figures small")).toBe(`${usd(before.costUsd)} in the 7 days before`);
    await go(page, "#/?from=2025-12-02&to=2025-12-21");
    expect(await page.locator(".figures small").count()).toBe(0);
  });

  test("switches between days and weeks, names the dearest day, and lets a first tap only show a bar", async () => {
    const page = await open("", { hasTouch: true, viewport: { width: 390, height: 800 } });
    await page.getByRole("button", { name: "By week" }).click();
    expect(await page.locator(".columns > *").count()).toBe(5);
    expect(await page.textContent("#over-time > p")).toMatch(/^The dearest day was Thu, Dec 18, 2025/);
    const bar = page.locator(".columns a").nth(1);
    await bar.tap();
    expect([await tipOf(bar), page.url()]).toEqual([
      expect.stringContaining("Week of Mon, Dec 8"),
      expect.not.stringContaining("from="),
    ]);
    await follow(page, () => bar.tap());
    expect(page.url()).toContain("from=2025-12-08&to=2025-12-14");
  });

  test("opens what is folded, finds tasks and dates, and offers only filters that lead somewhere", async () => {
    const page = await open();
    await page.locator("#breakdown .more").click();
    expect(await page.locator("#breakdown li").count()).toBe(
      Object.keys(home.json(["summary", team]).breakdown).length,
    );
    await page.getByLabel("Search").fill("map the catalogue");
    expect(await agentNames(page, "#agents")).toEqual(["Map the catalogue"]);
    await page.getByLabel("Search").fill("2025-12-18 10:00");
    expect(await agentNames(page, "#sessions")).toEqual(["Rewrite the product pages"]);
    await go(page, "#/?workflow=publish");
    expect(await texts(page, "[aria-label=Model] option")).toEqual(["All", "haiku-5-5"]);
    expect(await texts(page, "[aria-label=Workflow] option")).toEqual(["All", "draft", "proofread", "publish"]);
    await go(page, "#/?from=2025-12-20&to=2025-12-10");
    expect(await page.textContent("h1")).toMatch(/^From is after To/);
  });

  test("filters by skill", async () => {
    const file = pageWith(
      ({ main }) => main.reply(HAIKU).reply(OPUS, { input: 1e6, output: 0 }, { attributionSkill: "plan" }),
      "summary",
    );
    const page = await open("", { file });
    await page.getByLabel("Skill").selectOption("plan");
    expect(await page.textContent(".figures dd")).toBe("$4.00");
  });

  test("gives unpriced work no share and no chart, and leaves out a project with no request", async () => {
    const file = pageWith((session, own) => {
      session.main.reply("acme-2").wait(3000).reply("acme-3");
      own.save(own.session({ cwd: undefined }), join(own.projects, "-home-ann-secret"));
    }, "summary");
    expect(readFileSync(file, "utf8")).not.toContain("home-ann");
    const page = await open("", { file });
    expect([await page.locator("#over-time, #by-project").count(), await page.textContent("main")]).toEqual([
      0,
      expect.not.stringContaining("0%"),
    ]);
  });

  test("goes back along the trail to the order and the rows that were left", async () => {
    const page = await open();
    await page.locator("#sessions").getByRole("button", { name: "Started" }).click();
    await page.locator("#sessions .more").click();
    const before = await agentNames(page, "#sessions");
    await click(page, "#sessions tbody a");
    await click(page, "#trail a");
    expect(await agentNames(page, "#sessions")).toEqual(before);
  });

  test("keeps the filters in sight, and the focus clear of all that sticks", async () => {
    const page = await open(`${CROWDED}?open=wf_draft&rows.workflow=99`);
    await page.getByRole("link", { name: "draft page 60" }).first().focus();
    for (let step = 0; step < 40; step++) await page.keyboard.press("Shift+Tab");
    const [focus, axis, filter] = await Promise.all(
      [":focus", "th.timeline", "[aria-label=Model]"].map((each) => page.locator(each).boundingBox()),
    );
    expect([focus.y >= axis.y + axis.height, filter.y >= 0]).toEqual([true, true]);
  });

  test("has no link while it is printed", async () => {
    const page = await open();
    const linksAfter = (name) =>
      page.evaluate((event) => dispatchEvent(new Event(event)) && document.links.length, name);
    expect([await linksAfter("beforeprint"), (await linksAfter("afterprint")) > 0]).toEqual([0, true]);
  });

  test("takes its filters into a session, and says what they leave out", async () => {
    const page = await open("#/?model=haiku&q=product");
    await click(page, "#sessions tbody a");
    expect(await agentNames(page)).toEqual(["Workflow publish"]);
    const { costUsd } = home.json(["summary", team, "--by", "session", "--top", "1"]).rows[0];
    expect(await page.textContent("main")).toContain(`of this session's ${usd(costUsd)}`);
    await click(page, "text=Show all of it");
    expect(await page.textContent(".figures dd")).toBe(usd(costUsd));
  });

  test("has a context chart with axes, which answers a tap and the arrow keys", async () => {
    const page = await open(AGENT, { hasTouch: true, viewport: { width: 390, height: 800 } });
    expect(await texts(page, ".grid em")).toEqual(["0", "50k", "100k", "150k"]);
    expect(await texts(page, ".ticks em")).toEqual(["#1", "#20", "#40"]);
    await page.tap(".plot .compaction");
    await follow(page, () => page.reload());
    expect(await page.textContent("output")).toMatch(/^Request 43 .* after a compaction$/);
    await page.getByRole("slider").press("ArrowLeft");
    expect(await page.textContent("output")).toMatch(/^Request 42 /);
    expect(await page.locator("#launch th").count()).toBe(2);
    expect(await page.locator("#launch button").count()).toBe(0);
  });

  test("keeps filter, order, every row, focus and scrolling through Back and a reload", async () => {
    const page = await open();
    await page.getByLabel("Person").selectOption("ann");
    await page.locator("#sessions").getByRole("button", { name: "Started" }).click();
    await page.locator("#sessions .more").click();
    const dates = await texts(page, "#sessions tbody .when");
    expect([dates.length > 30, dates]).toEqual([true, dates.toSorted()]);
    const link = page.locator("#sessions tbody a").nth(30);
    await link.evaluate((element) => element.scrollIntoView({ block: "center" }));
    const state = async () => [await texts(page, "#sessions tbody .when"), await link.boundingBox()];
    const before = await state();
    await follow(page, () => link.press("Enter"));
    for (const step of [() => page.goBack(), () => page.reload()]) {
      await follow(page, step);
      expect(await state()).toEqual(before);
      expect(await link.evaluate((element) => element === document.activeElement)).toBe(true);
      expect(await page.getByLabel("Person").inputValue()).toBe("ann");
    }
  });

  test("takes a short id, and offers a way back from one that fits none or several", async () => {
    const page = await open("#/session/c0ffee/agent/a5ca");
    expect(await page.title()).toMatch(/^Map the catalogue/);
    await go(page, "#/session/c0ffee/agent/zz%");
    expect(await page.textContent("h1")).toBe("This page has no agent zz%.");
    await click(page, "text=Back to Rewrite the product pages");
    await go(page, "#/session/2");
    expect(await page.textContent("h1")).toMatch(/^\d+ sessions have an id that begins with 2/);
    await click(page, "text=Back to History");
    expect(await page.title()).toBe("History · subcost");
  });

  test("leads by keyboard to any section in one press, and through the chart in one stop", async () => {
    const page = await open();
    const headings = await texts(page, "section > h2");
    for (const [index, heading] of headings.entries()) {
      await page.keyboard.press(String(index + 2));
      expect(await focused(page)).toBe(heading);
    }
    await page.locator(".columns a").last().focus();
    const dayAfter = async (key) => {
      await page.keyboard.press(key);
      return tipOf(page.locator(":focus"));
    };
    expect(
      [await dayAfter("ArrowLeft"), await dayAfter("End"), await dayAfter("Home")].map((tip) => /Dec \d+/.exec(tip)[0]),
    ).toEqual(["Dec 30", "Dec 31", "Dec 1"]);
    await page.keyboard.press("Tab");
    expect(await page.locator(".columns :focus").count()).toBe(0);
  });

  /** In the page: the words of under 20 letters that lie on two lines. */
  function brokenWords() {
    const walker = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT);
    const broken = [];
    while (walker.nextNode()) {
      for (const { 0: word, index } of walker.currentNode.data.matchAll(/\b\w{2,19}\b/g)) {
        const range = new Range();
        range.setStart(walker.currentNode, index);
        range.setEnd(walker.currentNode, index + word.length);
        if (new Set([...range.getClientRects()].map(({ top }) => top)).size > 1) broken.push(word);
      }
    }
    return broken;
  }

  test.each([
    ["a phone", 390, "screen"],
    ["a tablet", 768, "screen"],
    ["half a screen", 960, "screen"],
    ["a laptop", 1280, "screen"],
    ["paper", 700, "print"],
    ["wide paper", 1100, "print"],
  ])("clips nothing and breaks no word on %s", async (_, width, media) => {
    const page = await open("", { viewport: { width, height: 700 } });
    await page.emulateMedia({ media });
    for (const hash of ["#/?rows.agents=20", `${CROWDED}?open=wf_draft`, AGENT]) {
      await go(page, hash);
      expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(width);
      expect(await page.evaluate(brokenWords)).toEqual([]);
      const hidden = await texts(page, "th:not(:visible)");
      expect(hidden.filter((title) => /^(Session|Agent|Cost|Expected|Ran on)$/.test(title))).toEqual([]);
      if (width > 640) expect(hidden).not.toContain("Time");
      const { clipped, floating } = await page.locator("body *").evaluateAll((all) => ({
        clipped: all.filter((each) => each.matches(".table") && each.scrollWidth > each.clientWidth).length,
        floating: all.filter((each) => /sticky|fixed/.test(getComputedStyle(each).position)).length,
      }));
      expect([clipped, media === "print" ? floating : 0]).toEqual([0, 0]);
    }
  });

  test("keeps the widest table of --by within the screen, and whole on a tablet", async () => {
    const page = await open("", { file: pageOf(home, ["summary", team, "--by", "workflow,phase"]) });
    for (const width of [390, 1024, 768]) {
      await page.setViewportSize({ width, height: 700 });
      expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(width);
    }
    const table = page.locator("#by-workflow-and-phase .table");
    expect(await table.evaluate((each) => each.scrollWidth - each.clientWidth)).toBe(0);
  });

  test("of one session shows hostile text as text, and holds no path of the machine", async () => {
    const hostile = `</title></script><img src=x onerror="alert(1)"><b id="planted">&amp;'`;
    const own = new Home().write(reader({ model: "haiku" }));
    const session = own.session({ id: "s1" });
    session.main.add({ type: "ai-title", aiTitle: hostile });
    session.launch({ id: "a1", type: "reader", description: hostile, ran: [OPUS, OPUS] });
    session.workflow(hostile, [{ label: hostile, ran: [HAIKU] }], "wf_1");
    const file = pageOf(own.save(session), ["report"]);
    expect(readFileSync(file, "utf8")).not.toContain(own.path);
    const page = await open("", { file });
    expect(await page.title()).toBe(`${hostile} · subcost`);
    expect(await page.textContent("#findings")).toContain("(.claude/agents/reader.md:4)");
    for (const hash of ["#/?open=wf_1", "#/session/s1/agent/a1", `#/session/${encodeURIComponent(hostile)}`]) {
      await go(page, hash);
      expect(await page.locator("img, #planted").count()).toBe(0);
      expect(await page.textContent("main")).toContain(hostile);
      expect(await page.textContent("main")).not.toMatch(/`|--all/);
    }
  });

  test("of a workflow holds its agents alone", async () => {
    const page = await open("", { file: pageOf(home, ["report", "proofread", team]) });
    expect(await agentNames(page)).toEqual(["Workflow proofread"]);
    expect(await page.textContent(".figures dd")).toBe(usd(home.json(["report", "proofread", team]).total.costUsd));
    expect(await page.textContent("main")).toContain("only workflow proofread");
    const [answer] = unwrapped(home.run(["report", "proofread", team]).stdout).split(" ─");
    expect(await page.textContent("h1")).toBe(answer);
  });

  test("of one source says whose it is, and an unknown source is refused", async () => {
    const page = await open("", { file: pageOf(home, ["summary", team, "--source", "cy"]) });
    await expectFiguresOf(page, [team, "--source", "cy"]);
    expect(await page.textContent("main")).toMatch(/This page holds only .*, only source cy\./);
    const { status, stdout, stderr } = home.run(["summary", team, "--source", "dee", "--format", "html"]);
    expect([status, stdout, stderr]).toEqual([2, "", expect.stringContaining("ann, bob, cy")]);
  });

  test("shows what a session and its agents took of the five-hour window, but not of a part of them", async () => {
    const { home: subscribed, session } = subscriber();
    const page = await open("", { file: pageOf(subscribed, ["summary"]) });
    expect(await texts(page, "#sessions tbody td")).toContain("~42");
    await go(page, "#/?model=sonnet");
    expect(await page.textContent("#sessions")).not.toContain("points");
    await go(page, `#/session/${session.id}`);
    expect(await page.textContent("h1")).toContain("about 42 points of your five-hour window");
    expect(await texts(page, "#agents td:nth-child(8)")).toEqual(["~30", "~12", "-"]);
    await click(page, "#agents tbody a");
    expect(await page.textContent("h1")).toContain("about 30 points");
  });

  test("keeps the backticks of a title", async () => {
    const own = new Home();
    const session = own.session({ id: "s1" });
    session.main.add({ type: "ai-title", aiTitle: "Fix `npm test`" }).reply(OPUS, { write: 9000 });
    const page = await open("", { file: pageOf(own.save(session), ["report"]) });
    expect(await page.textContent("h1 + p")).toMatch(/^Fix `npm test` · /);
  });

  test("counts only judged agents as right, and calls a saving that is a ceiling one", async () => {
    const own = new Home();
    const session = own.session({ id: "s1", model: HAIKU });
    session.launch({ id: "a0", call: { model: "haiku" }, ran: [HAIKU] });
    const lost = session.workflow("lost", [{ type: "gone" }, { type: "gone" }]);
    session.main.reply(HAIKU, { write: 150_000 }).wait(120).reply(HAIKU, { write: 151_000 });
    const saved = join(own.path, "saved");
    own.save(session).run(["save", "--source", "ann", "--to", saved]);
    const page = await open("", { file: pageOf(own, ["report", saved]) });
    expect((await texts(page, ".figures dd"))[2]).toBe("0 of 1 judged");
    expect(await page.textContent("#advice strong")).toMatch(/^Save up to/);
    expect((await texts(page, ".figures dt"))[3]).toBe("Best saving (at most)");
    expect(await page.locator("#advice a").count()).toBe(0);
    await go(page, `#/session/s1/agent/${lost[0].id}`);
    expect(await page.textContent("#not-judged strong")).toMatch(/^gone /);
  });

  test("of a stream has a row for unattributed spend, the result's figures by model, and explains its floors", async () => {
    const run = new Run();
    run.agent("a-reader", { model: "haiku", asked: HAIKU });
    const { text } = run.reply(OPUS, { read: 12_000, output: 900 }).result();
    const own = new Home().write({ "run.jsonl": text, "result.json": text.trim().split("\n").at(-1) });
    const args = ["report", join(own.path, "run.jsonl")];
    const page = await open("", { file: pageOf(own, args) });
    const costs = (await texts(page, "#agents td:last-child")).map(dollars);
    expect(sum(costs)).toBeCloseTo(own.json(args).total.costUsd, 2);
    expect((await texts(page, "#agents tr:has-text('Unattributed') td")).at(-2)).toBe("-");
    expect(await page.textContent("#notes")).toContain(/By model.*?\)\./.exec(unwrapped(own.run(args).stdout))[0]);
    await click(page, "#agents a:has-text('Main conversation')");
    expect(await page.textContent("#notes")).toContain("≥ marks a floor");

    const bare = await open("", { file: pageOf(own, ["report", join(own.path, "result.json")]) });
    expect(await bare.locator("#advice, .timeline").count()).toBe(0);
  });

  test("compresses a large history, gives every session a view, and says which agents lack their requests", async () => {
    const large = new Home();
    for (let n = 0; n < 1500; n++) {
      const session = large.session({ id: `s${n}`, time: START + n * 3_600_000 });
      for (const id of ["a", "b", "c"])
        session.launch({ id: `a${id}${n}`, ran: (log) => log.reply(OPUS, { write: 9000, output: n * 10 }) });
      large.save(session);
    }
    const file = pageOf(large, ["summary"]);
    expect(statSync(file).size).toBeLessThan(2_000_000);
    const page = await open("", { file });
    expect(await page.textContent(".figures dd")).toBe(usd(large.json(["summary"]).total.costUsd));
    await go(page, "#/session/s1499/agent/aa1499");
    expect(await page.textContent("#launch")).toContain("launched it with an Agent call");
    await go(page, "#/session/s0");
    await click(page, "#agents a:has-text('Task of')");
    expect(await page.textContent("main")).toContain("To keep this page small");
  }, 240_000);
});
