// Installs and builds whatever this checkout lacks. It prints to stderr, so that what runs next owns stdout.
import { execSync } from "node:child_process";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";

const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const run = (command) => execSync(command, { stdio: ["ignore", 2, 2] });

if (changedAt("node_modules/.package-lock.json") < changedAt("package-lock.json")) {
  run("npm ci --include=dev --ignore-scripts --no-audit --no-fund");
}
const sources = ["src", "scripts"].flatMap((folder) =>
  readdirSync(folder, { recursive: true }).map((name) => join(folder, name)),
);
const builtAt = changedAt("dist/types/index.d.ts");
if (["package.json", "package-lock.json", ...sources].some((path) => changedAt(path) > builtAt))
  run("node scripts/build.mjs");
