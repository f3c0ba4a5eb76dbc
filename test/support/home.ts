import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readdirSync, realpathSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished } from "vitest";
import { report } from "../../src/index.js";
import { Session } from "./logs.js";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const CLI = join(ROOT, "dist/cli.cjs");
export const READER = "shop/.claude/agents/reader.md";
export const SETTINGS = "shop/.claude/settings.json";
export const BEFORE_THE_RUN = new Date("2020-01-01");
export const AFTER_THE_RUN = new Date("2030-01-01");

export function definition(name, fields = {}) {
  const lines = Object.entries({ name, description: `The ${name}.`, ...fields }).map(
    ([key, value]) => `${key}: ${value}`,
  );
  return ["---", ...lines, "---", "Do the task.", ""].join("\n");
}

export const reader = (fields) => ({ [READER]: definition("reader", fields) });

/** A user's home folder with a repository, `shop`, in it. It is removed when the test ends. */
export class Home {
  constructor(projectName = "shop", whenDone = onTestFinished) {
    this.path = realpathSync(mkdtempSync(join(tmpdir(), "subcost-")));
    this.project = join(this.path, projectName);
    this.projects = join(this.path, ".claude/projects");
    this.logs = join(this.projects, this.project.replace(/[^A-Za-z0-9]/g, "-"));
    this.env = {
      HOME: this.path,
      CLAUDE_CONFIG_DIR: join(this.path, ".claude"),
      SUBCOST_MANAGED_DIR: join(this.path, "managed"),
      XDG_CACHE_HOME: join(this.path, "cache"),
      XDG_DATA_HOME: join(this.path, "data"),
      PATH: process.env.PATH,
      TZ: "UTC",
    };
    mkdirSync(join(this.project, ".git"), { recursive: true });
    whenDone(() => rmSync(this.path, { recursive: true, force: true }));
  }

  session(options = {}) {
    return new Session({ cwd: this.project, ...options });
  }

  /** Paths are from the home folder. An object is saved as JSON. */
  write(files, modifiedAt = BEFORE_THE_RUN) {
    for (const [name, content] of Object.entries(files)) {
      const path = resolve(this.path, name);
      mkdirSync(dirname(path), { recursive: true });
      const isRaw = typeof content === "string" || Buffer.isBuffer(content);
      writeFileSync(path, isRaw ? content : JSON.stringify(content, null, 2));
      utimesSync(path, modifiedAt, modifiedAt);
    }
    return this;
  }

  save(session, folder = this.logs) {
    const files = Object.entries(session.files()).map(([name, text]) => [join(folder, name), text]);
    return this.write(Object.fromEntries(files), new Date(session.main?.time ?? Date.now()));
  }

  /** Through the library, from the source. */
  report(options = {}, targets = [this.projects]) {
    return report(targets, { ...options, env: { ...this.env, ...options.env } });
  }

  async agent(id, options) {
    const { sessions } = await this.report(options);
    return sessions.flatMap((session) => session.agents).find((agent) => agent.id === id);
  }

  /** Through the built command. */
  run(args, { env = {}, input = "", cwd = this.project } = {}) {
    const { status, stdout, stderr } = spawnSync(process.execPath, [CLI, ...args], {
      cwd,
      env: { ...this.env, ...env },
      input,
      encoding: "utf8",
      maxBuffer: 2 ** 29,
      timeout: 100_000,
    });
    return { status, stdout, stderr };
  }

  /** Beside others. */
  async start(args, { input = "" } = {}) {
    const child = spawn(process.execPath, [CLI, ...args], { cwd: this.project, env: this.env });
    child.stdin.end(input);
    const [stdout, stderr, [status]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "exit")]);
    return { status, stdout, stderr };
  }

  /** Every file below a folder of the home, by its whole path. */
  filesIn(folder) {
    const entries = readdirSync(resolve(this.path, folder), { recursive: true, withFileTypes: true });
    return entries
      .filter((entry) => entry.isFile())
      .map((entry) => join(entry.parentPath, entry.name))
      .sort();
  }

  json(args, options) {
    return JSON.parse(this.run([...args, "--json"], options).stdout);
  }
}

/** Makes `folder` a linked worktree of `shop`. */
export const worktree = (home, folder) => ({
  [`${folder}/.git`]: `gitdir: ${home.project}/.git/worktrees/wt\n`,
  "shop/.git/worktrees/wt/commondir": "../..\n",
  "shop/.git/worktrees/wt/gitdir": `${join(home.path, folder)}/.git\n`,
});

/** The same value, with room for the last digits of a sum. */
export const nearly = (value) =>
  JSON.parse(JSON.stringify(value), (_, field) => (typeof field === "number" ? expect.closeTo(field, 9) : field));

/** Output with its wrapping undone, to look for a sentence in. */
export const unwrapped = (text) => text.replace(/\s+/g, " ");
