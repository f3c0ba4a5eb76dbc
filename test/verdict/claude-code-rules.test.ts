import { spawnSync } from "node:child_process";
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { indexOf } from "../../src/audit/options.js";
import { environmentOf } from "../../src/base/environment.js";
import { latestOfFolder } from "../../src/reader/find/projects.js";
import { configLoader } from "../../src/verdict/config/claude-config.js";
import { hookBlockOf, stateOfPlugin } from "../../src/verdict/config/plugins.js";
import { EFFORT_LEVELS } from "../../src/verdict/judge-effort.js";
import { SettingsView } from "../../src/verdict/settings-view.js";
import { Home, ROOT, SETTINGS } from "../support/home.js";
import { OPUS } from "../support/logs.js";

const USER = ".claude/settings.json";
const REMOTE = ".claude/remote-settings.json";
const MANAGED = "managed/managed-settings.json";
const OLD_BUILD = "2.0.76";

function settingsFrom(files, version) {
  const home = new Home().write(files);
  const load = configLoader(environmentOf(home.env), () => []);
  return load({ workingFolder: home.project, configFolder: home.env.CLAUDE_CONFIG_DIR, version }).settings;
}

describe("a settings file", () => {
  const statesWith = (value) =>
    [OLD_BUILD, undefined].map((build) => settingsFrom({ [SETTINGS]: value }, build)[0].state);

  test.each([
    { cleanupPeriodDays: -1 },
    { attribution: { commit: false } },
    { statusLine: { command: "true" } },
    { fileSuggestion: { command: "true" } },
    { permissions: { defaultMode: "yolo" } },
    { permissions: { disableBypassPermissionsMode: true } },
    { sandbox: { enabled: "true" } },
    { autoUpdatesChannel: "beta" },
  ])("is dropped for %j", (value) => expect(statesWith(value)).toEqual(["dropped", "dropped"]));

  test.each([
    { cleanupPeriodDays: 0 },
    { fallbackModel: "sonnet" },
    { fastMode: "true" },
    { defaultShell: "zsh" },
    { permissions: { defaultMode: "delegate" } },
  ])("is dropped for %j by later builds alone", (value) => expect(statesWith(value)).toEqual(["loaded", "dropped"]));

  test.each([
    { attribution: false },
    { attribution: { commit: "" } },
    { statusLine: { type: "command", command: "true", refreshInterval: 0 } },
    { permissions: { defaultMode: "manual" } },
    { fallbackModel: ["sonnet"], editorMode: "emacs", maxEffortLevel: "huge", enabledMcpjsonServers: "x" },
  ])("is not blamed for %j", (value) => expect(statesWith(value)).toEqual(["loaded", "loaded"]));

  test("that lacks a key is blamed at the object that lacks it", () => {
    const [file] = settingsFrom({ [SETTINGS]: { statusLine: { command: "true" }, other: { type: "command" } } });
    expect(file.place.line).toBe(2);
  });
});

test("the lowest cap on effort wins, wherever it is written", () => {
  const files = settingsFrom({ [SETTINGS]: { maxEffortLevel: "high" }, [USER]: { maxEffortLevel: "low" } });
  expect(new SettingsView(files).effortCap(EFFORT_LEVELS).value).toBe("low");
});

describe("the managed files", () => {
  const policy = { availableModels: ["haiku"], maxEffortLevel: "low", env: { CLAUDE_CODE_SUBAGENT_MODEL: "haiku" } };
  const beside = (remote, build) => new SettingsView(settingsFrom({ [REMOTE]: remote, [MANAGED]: policy }, build));

  test("give way to remote settings, unless those are empty or ask for a merge", () => {
    expect(beside({ model: "opus" }).allowList).toBeUndefined();
    expect(beside({}).allowList.value).toEqual(["haiku"]);
    expect(beside({ model: "opus", managedSourcesBehavior: "merge" }).allowList.value).toEqual(["haiku"]);
  });

  test("keep their cap on effort, and in later builds their variables", () => {
    expect(beside({ model: "opus" }).effortCap(EFFORT_LEVELS).value).toBe("low");
    expect(beside({ model: "opus" }).variable("CLAUDE_CODE_SUBAGENT_MODEL").value).toBe("haiku");
    expect(beside({ model: "opus" }, "2.1.222").variable("CLAUDE_CODE_SUBAGENT_MODEL")).toBeUndefined();
  });
});

const [OFF, ONLY] = [{ disableAllHooks: true }, { allowManagedHooksOnly: true }];
const ENABLED = { enabledPlugins: { "subcost@ours": true } };

test.each([
  [{ [USER]: OFF }, "disableAllHooks", USER],
  [{ [USER]: OFF, [SETTINGS]: { disableAllHooks: false } }],
  [{ [MANAGED]: ONLY, [USER]: ENABLED }, "allowManagedHooksOnly", MANAGED],
  [{ [USER]: ONLY }],
  [{ [MANAGED]: { ...ONLY, ...ENABLED }, [USER]: OFF }],
  [{ [MANAGED]: { ...OFF, ...ENABLED } }, "disableAllHooks", MANAGED],
  [{ [MANAGED]: ONLY, [REMOTE]: { model: "opus" } }],
])("what blocks the plugin's hooks under %j", (files, key = undefined, file = undefined) => {
  expect(hookBlockOf("subcost", settingsFrom(files))).toEqual(key && { key, file: expect.stringContaining(file) });
});

describe.each([
  ["c:\\shop", "C:\\shop"],
  ["C:\\shop", "c:\\Shop"],
])("on Windows, %s", (workingFolder, written) => {
  test(`finds the sessions of ${written}`, () => {
    const home = new Home();
    const session = home.session({ id: "s", cwd: written });
    session.main.reply(OPUS);
    const index = indexOf({ env: home.save(session, join(home.projects, written.replace(/\W/g, "-"))).env });
    expect(latestOfFolder(index, workingFolder)).toHaveLength(1);
  });

  test(`finds a plugin installed for ${written}`, () => {
    const plugins = { "kit@ours": [{ installPath: "kit", projectPath: written }] };
    const { env } = new Home().write({ ".claude/plugins/installed_plugins.json": { plugins } });
    expect(stateOfPlugin("kit", env.CLAUDE_CONFIG_DIR, [workingFolder], [])).toBe("installed");
  });
});

describe("the plugin's hooks", () => {
  const { hooks } = JSON.parse(readFileSync(join(ROOT, "plugin/hooks.json"), "utf8"));

  test("use no operator that Windows PowerShell 5.1 lacks", () => {
    expect(JSON.stringify(hooks)).not.toMatch(/\|\||&&/);
  });

  test("say at a session's start, and only then, that the build or Node is missing", () => {
    const home = new Home();
    cpSync(join(ROOT, "plugin"), join(home.path, "plugin"), { recursive: true });
    const fire = (name, PATH) =>
      spawnSync("/bin/sh", ["-c", hooks[name][0].hooks[0].command], {
        env: { ...home.env, PATH, CLAUDE_PLUGIN_ROOT: home.path },
        encoding: "utf8",
      });
    expect(JSON.parse(fire("SessionStart", home.env.PATH).stdout).systemMessage).toContain("not built");
    expect(fire("SessionStart", home.path)).toMatchObject({ status: 127, stderr: expect.stringContaining("node") });
    for (const PATH of [home.env.PATH, home.path]) expect(fire("Stop", PATH)).toMatchObject({ status: 0, stdout: "" });
  });
});

test("the package admits no Node that lacks zlib.crc32", () => {
  expect(JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8")).engines.node).toBe("^20.15 || >=22.2");
});
