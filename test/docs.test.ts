import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { expect, test } from "vitest";
import { COMMANDS } from "../src/commands/command-line.js";
import { priceFileSchema, userConfigSchema } from "../src/model/policy-schema.js";
import { CAUSES } from "../src/model/verdicts.js";
import { Home, ROOT } from "./support/home.js";

const read = (path) => readFileSync(join(ROOT, path), "utf8");
const blocksIn = (path, language) =>
  [...read(path).matchAll(new RegExp(`\`\`\`${language}\n(.*?)\`\`\``, "gs"))].map((match) => match[1]);

test("the README shows the top of what the demo prints", () => {
  const demo = JSON.parse(read("package.json")).scripts.demo.split("&& node ")[1].split(" ");
  const { stdout } = spawnSync(process.execPath, demo, { cwd: ROOT, env: new Home().env, encoding: "utf8" });
  const [example] = blocksIn("README.md", "text");
  expect(stdout.slice(0, example.length)).toBe(example);
});

test("each cause has its heading", () => {
  expect(read("docs/verdicts.md").match(/(?<=^### ).*/gm)).toEqual([...CAUSES]);
});

test.each(COMMANDS)("%s has examples, and each of its flags is in the manual", (command) => {
  const { stdout } = new Home().run([command, "--help"]);
  expect(stdout).toContain("Examples:\n  subcost");
  const flags = stdout.match(/(?<=^ {2}(-\w, )?)--[\w-]+/gm).filter((flag) => flag !== "--help");
  expect(flags.filter((flag) => !read("docs/commands.md").includes(`\`${flag}`))).toEqual([]);
});

test("the manual's config and price file are valid", () => {
  const [config, prices] = blocksIn("docs/commands.md", "json").map((block) => JSON.parse(block));
  expect(userConfigSchema.parse(config)).toEqual(config);
  expect(priceFileSchema.parse(prices)).toEqual(prices);
});

test("every link in the manual leads to a page and a heading", () => {
  const pages = ["README.md", ...readdirSync(join(ROOT, "docs")).map((name) => join("docs", name))];
  for (const page of pages.filter((name) => name.endsWith(".md"))) {
    for (const [link, path, anchor] of read(page).matchAll(/\]\((?!https:)([^)#]*)(?:#([^)]+))?\)/g)) {
      const headings = read(path ? join(dirname(page), path) : page).match(/(?<=^#+ ).*/gm) ?? [];
      const anchors = headings.map((text) =>
        text
          .toLowerCase()
          .replace(/[^\w -]/g, "")
          .replaceAll(" ", "-"),
      );
      if (anchor) expect(anchors, `${page} ${link}`).toContain(anchor);
    }
  }
});

test("imports run only up the table of folders", () => {
  const layers = read("docs/architecture.md").match(/(?<=^\| `)(?!src)\w+(?=\/` +\|)/gm);
  const layerOf = (path) => layers.indexOf(relative("src", path).split(sep)[0]);
  const files = readdirSync(join(ROOT, "src"), { recursive: true }).filter(
    (name) => name.endsWith(".ts") && name.includes(sep),
  );
  for (const file of files.map((name) => join("src", name))) {
    expect(layerOf(file), file).toBeGreaterThanOrEqual(0);
    for (const [, path] of read(file).matchAll(/(?:from |import\()"(\.[^"]+)"/g)) {
      expect(layerOf(join(dirname(file), path)), `${file} imports ${path}`).toBeLessThanOrEqual(layerOf(file));
    }
  }
});

test("every file that the architecture names is there", () => {
  const files = ["src", "test"].flatMap((folder) =>
    readdirSync(join(ROOT, folder), { recursive: true }).map((name) => `/${join(folder, name)}`),
  );
  const named = read("docs/architecture.md").match(/(?<=`)[\w/-]+\.ts(?=`)/g);
  expect(named.filter((name) => !files.some((file) => file.endsWith(`/${name}`)))).toEqual([]);
});
