import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

export const chromiumPath = (process.env.PATH ?? "")
  .split(delimiter)
  .flatMap((folder) => ["chromium", "chromium-browser", "google-chrome"].map((name) => join(folder, name)))
  .find(existsSync);

export const launchChromium = () =>
  chromium.launch({ executablePath: chromiumPath, args: ["--disable-background-networking"] });

/** In the page: from a click on a link to the frame after the one that shows its result. */
async function timeClick(selector) {
  const changed = new Promise((resolve) => addEventListener("hashchange", resolve, { once: true }));
  const began = performance.now();
  document.querySelector(selector).click();
  await changed;
  await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  return performance.now() - began;
}

/** The dearest row of a list is the filter that leaves most to add up. */
const LINKS = {
  "filter by project": "#by-project a",
  "filter by type": "#by-type a",
  "filter by model": "#by-model a",
  "filter by time": ".columns a",
  "filter that takes every session": "#widest",
  "open the dearest session": "#sessions tbody a",
};

/** Each step's times, in milliseconds. Every round loads the page anew, so that it remembers nothing. */
export async function timePage(file, rounds) {
  const browser = await launchChromium();
  const times = {};
  const note = (step, ms) => {
    times[step] = [...(times[step] ?? []), ms];
  };
  for (let round = 0; round < rounds; round++) {
    for (const [step, selector] of Object.entries(LINKS)) {
      const page = await browser.newPage();
      await page.goto(pathToFileURL(file).href);
      await page.waitForSelector("#sessions");
      note("open the page", await page.evaluate(() => performance.now()));
      await page.evaluate(() => {
        document.body.append(Object.assign(document.createElement("a"), { id: "widest", href: "#/?from=2000-01-01" }));
      });
      if (await page.$(selector)) note(step, await page.evaluate(timeClick, selector));
      await page.close();
    }
  }
  await browser.close();
  return times;
}
