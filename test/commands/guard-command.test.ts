import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { withValueAt } from "../../src/verdict/config/json-file.js";
import { Engine } from "../support/engine.js";
import { Home, unwrapped } from "../support/home.js";

const CONFIG = "shop/subcost.config.json";
const INSTALLED = {
  ".claude/plugins/installed_plugins.json": { plugins: { "subcost@subcost": [{ installPath: "/somewhere" }] } },
};
const configOf = (home) => readFileSync(join(home.path, CONFIG), "utf8");

test("it leads from nothing to a guard that is seen to run, one step at a time", async () => {
  const home = new Home();
  const next = (...flags) => home.json(["guard", ...flags]).nextStep;
  expect(next()).toBe("write-policy");
  expect(home.filesIn("shop")).toEqual([]);
  expect(next("--expect", "*=!opus", "--max-cost", "5")).toBe("install-plugin");
  home.write({ ...INSTALLED, ".claude/settings.json": { enabledPlugins: { "subcost@subcost": false } } });
  expect(next()).toBe("enable-plugin");
  home.write({ ".claude/settings.json": { disableAllHooks: true } });
  expect(next()).toBe("enable-hooks");
  expect(home.run(["guard"]).stdout).toContain("disableAllHooks is set in ~/.claude/settings.json");
  home.write({ "shop/.claude/settings.json": { disableAllHooks: false } });
  const old = home.session({ version: "2.1.236" });
  old.launch();
  home.save(old);
  expect(next()).toBe("update-claude-code");
  const recent = home.session({ time: Date.parse("2026-01-01") });
  recent.launch();
  home.save(recent);
  expect(next()).toBe("enforce");
  expect(next("--enforce", "fix")).toBe("start-session");
  await (await new Engine(home).start()).step();
  expect(next()).toBeNull();
  expect(unwrapped(home.run(["guard"]).stdout)).toMatch(
    /is enforced.*any model other than opus moves the agent.*\$5 a session.*Not set: maxAgentCost/,
  );

  const unguarded = home.session({ time: Date.now() + 60_000 });
  unguarded.launch();
  expect(home.save(unguarded).json(["guard"])).toMatchObject({
    nextStep: "start-session",
    module: { missedLatestSession: true },
  });
});

test("a new file goes to the repository's root", () => {
  const home = new Home();
  mkdirSync(join(home.project, "src"));
  home.run(["guard", "--expect", "*=!opus", "--max-limit-percent", "80%"], { cwd: join(home.project, "src") });
  expect(configOf(home)).toBe('{\n  "version": 1,\n  "expect": { "*": "!opus" },\n  "maxLimitPercent": 80\n}\n');
});

test("flags are written into the file that is there, and all else stays", () => {
  const saved = (models, cost, more) =>
    `{\n\t// ours\n\t"expect": { "Explore": ${models} },\n\t"maxCost": ${cost} // a day's\n${more}}\n`;
  const home = new Home().write({ [CONFIG]: saved('["haiku", "sonnet"]', "1", "") });
  home.run(["guard", "--expect", "explore=haiku", "--max-cost", "2", "--enforce", "deny"]);
  expect(configOf(home)).toBe(saved('"haiku"', "2,", '\t"enforce": "deny"\n'));
});

test.each([
  ["{}", '{ "a": { "b": 1 }}'],
  ['{"a": {"c": [{}, ","]},}', '{"a": {"c": [{}, ","], "b": 1},}'],
  ['{ /* "a": {} */\r\n  "z": {"a": 2},\r\n}', '{ /* "a": {} */\r\n  "z": {"a": 2},\r\n  "a": { "b": 1 }\r\n}'],
])("a value is set in %j", (text, changed) => {
  expect(withValueAt(text, ["a", "b"], 1)).toBe(changed);
});

test.each([
  ["{ torn", []],
  ['{ "maxcost": 1 }', []],
  ["{}", ["--max-limit-percent", "101"]],
])("%s with %j is an error, and is left alone", (text, flags) => {
  const home = new Home().write({ [CONFIG]: text });
  expect(home.run(["guard", "--enforce", "deny", ...flags]).status).toBe(2);
  expect(configOf(home)).toBe(text);
});
