import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { expect, test } from "vitest";
import { priceFileSchema, userConfigSchema } from "../src/config/user-config-schema.js";
import { CAUSES } from "../src/verdict/names.js";
import { Home, ROOT } from "./support/home.js";

const read = (path) => readFileSync(join(ROOT, path), "utf8");
const blocksIn = (path, language) =>
  [...read(path).matchAll(new RegExp(`\`\`\`${language}\n(.*?)\`\`\``, "gs"))].map((match) => match[1]);

test("the README shows what the demo prints", () => {
  const demo = JSON.parse(read("package.json")).scripts.demo.split("&& node ")[1].split(" ");
  const { stdout } = spawnSync(process.execPath, demo, { cwd: ROOT, env: new Home().env, encoding: "utf8" });
  expect(blocksIn("README.md", "text")).toEqual([stdout]);
});

test("each cause has its heading", () => {
  expect(read("docs/verdicts.md").match(/(?<=^### ).*/gm)).toEqual([...CAUSES]);
});

test.each(["report", "check", "show", "agents", "summary", "compare", "hook"])(
  "%s has examples, and each of its flags is in the manual",
  (command) => {
    const { stdout } = new Home().run([command, "--help"]);
    expect(stdout).toContain("Examples:\n  subcost");
    const flags = stdout.match(/(?<=^ {2}(-\w, )?)--[\w-]+/gm).filter((flag) => flag !== "--help");
    expect(flags.filter((flag) => !read("docs/commands.md").includes(`\`${flag}`))).toEqual([]);
  },
);

test("the manual's config and price file are valid", () => {
  const [config, prices] = blocksIn("docs/commands.md", "json").map((block) => JSON.parse(block));
  expect(userConfigSchema.parse(config)).toEqual(config);
  expect(priceFileSchema.parse(prices)).toEqual(prices);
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
