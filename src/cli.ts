import { existsSync, fstatSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import Module from "node:module";
import { join } from "node:path";
import { Script } from "node:vm";
import { environmentOf, OWNER_ONLY, ownFoldersOf } from "./base/environment.js";
import { parseObject } from "./base/json.js";
import { withCommandFirst } from "./commands/command-line.js";

// The entry point. It is bundled as CommonJS, which starts sooner, and loads only the bundle that its command needs.

interface Bundle {
  run(args: string[], input: string): Promise<void>;
}

function readInput(): string {
  try {
    // A terminal would be waited for.
    return fstatSync(0).isCharacterDevice() ? "" : readFileSync(0, "utf8");
  } catch {
    return "";
  }
}

/** Undefined when there is nothing to do: the guard never touches the main conversation's own tools. */
function entryFor(command: string | undefined, input: string): string | undefined {
  if (command !== "hook") return command;
  const event = (parseObject(input) ?? {}) as Record<string, unknown>;
  const startsAgent = ["Agent", "Task", "SendMessage"].some((name) => name === event.tool_name);
  if (event.hook_event_name !== "PreToolUse" || startsAgent) return "hook";
  return event.agent_id ? "tool-call" : undefined;
}

/** Most of a short run is compiling. The build leaves V8's code for each bundle, which another Node version rejects. */
function load(name: string, mayWrite: boolean): Bundle {
  const path = join(__dirname, `${name}.cjs`);
  const cachePath = `${path}.${process.version}-${process.arch}`;
  const { enableCompileCache } = Module as { enableCompileCache?(folder: string): void };
  if (enableCompileCache && mayWrite) {
    enableCompileCache(compileCacheFolder());
    return require(path);
  }
  const script = new Script(`(function(exports,require,module,__dirname){${readFileSync(path, "utf8")}\n})`, {
    filename: path,
    cachedData: existsSync(cachePath) ? readFileSync(cachePath) : undefined,
  });
  const loaded = { exports: {} as Bundle };
  script.runInThisContext()(loaded.exports, require, loaded, __dirname);
  if (process.env.SUBCOST_BUILDING) process.on("exit", () => writeFileSync(cachePath, script.createCachedData()));
  return loaded.exports;
}

function compileCacheFolder(): string {
  const folder = join(ownFoldersOf(environmentOf()).cache, "code");
  try {
    mkdirSync(folder, { recursive: true, mode: OWNER_ONLY.folder });
  } catch {}
  return folder;
}

const args = withCommandFirst(process.argv.slice(2));
const isLive =
  (args[0] === "hook" || args[0] === "statusline") && !args.some((arg) => /^(-h|--help|--print-settings)$/.test(arg));
const input = isLive ? readInput() : "";
const entry = isLive ? entryFor(args[0], input) : "main";
if (entry) void load(entry, !args.includes("--no-cache")).run(args, input);
