// Builds dist/: the command's bundles, the library with its types, the reader's worker, and the JSON Schemas.
import { execFileSync, spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { chmodSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { build } from "esbuild";

const manifest = JSON.parse(readFileSync("package.json", "utf8"));
const common = { bundle: true, platform: "node", target: "node20", logLevel: "warning" };

rmSync("dist", { recursive: true, force: true });

async function forThePage(name) {
  const options = {
    entryPoints: [`src/page/browser/${name}`],
    platform: "browser",
    target: "es2022",
    minify: true,
    write: false,
  };
  return JSON.stringify((await build({ ...common, ...options })).outputFiles[0].text.trim());
}

const sources = readdirSync("src", { recursive: true })
  .filter((name) => name.endsWith(".ts"))
  .sort();
const fingerprint = sources.reduce(
  (hash, name) => hash.update(readFileSync(join("src", name))),
  createHash("sha1").update(JSON.stringify(manifest)),
);
const define = {
  SUBCOST_VERSION: JSON.stringify(manifest.version),
  SUBCOST_BUILD: JSON.stringify(fingerprint.digest("hex").slice(0, 12)),
  SUBCOST_WORKER: "workerPath",
  SUBCOST_PAGE_SCRIPT: await forThePage("main.ts"),
  SUBCOST_PAGE_STYLE: await forThePage("style.css"),
};
const bundled = { ...common, outdir: "dist", minifyWhitespace: true, minifySyntax: true, metafile: true, define };

const ENTRIES = ["main", "hook", "tool-call", "statusline"];
const command = await build({
  ...bundled,
  entryPoints: {
    cli: "src/cli.ts",
    worker: "src/audit/cache/worker.ts",
    "vendor-prices": "@pydantic/genai-prices",
    ...Object.fromEntries(ENTRIES.map((name) => [name, `src/entries/${name}.ts`])),
  },
  format: "cjs",
  outExtension: { ".js": ".cjs" },
  // A script that is run from V8's code cache cannot use import().
  supported: { "dynamic-import": false },
  banner: { js: '"use strict";var workerPath=__dirname+"/worker.cjs";' },
});
const library = await build({
  ...bundled,
  entryPoints: { index: "src/index.ts" },
  format: "esm",
  splitting: true,
  banner: {
    js: 'import{createRequire as requireAt}from"node:module";const require=requireAt(import.meta.url),workerPath=new URL("worker.cjs",import.meta.url);',
  },
});

writeFileSync(manifest.bin.subcost, `#!/usr/bin/env node\n${readFileSync(manifest.bin.subcost, "utf8")}`);
chmodSync(manifest.bin.subcost, 0o755);

// Each bundle runs once on the sample logs, and leaves the code that V8 compiled for it.
const home = mkdtempSync(join(tmpdir(), "subcost-build-"));
const session = resolve("sample-logs/projects/shop/7c1e4a52-90b3-4d6f-8a21-5e0c9b7d3f10");
const event = (fields) =>
  JSON.stringify({ transcript_path: `${session}.jsonl`, cwd: resolve("sample-logs/shop"), ...fields });
const policy = [
  "--project",
  resolve("sample-logs/shop"),
  "--expect",
  "*=haiku",
  "--enforce",
  "deny",
  "--max-cost",
  "9",
  "--max-agents",
  "99",
];
const WARM_UPS = [
  [["report", session, ...policy.slice(0, 2)], ""],
  [["hook", ...policy], event({ hook_event_name: "Stop" })],
  [
    ["hook", ...policy],
    event({ hook_event_name: "PreToolUse", tool_name: "Read", agent_id: "a", agent_type: "Explore" }),
  ],
  [["statusline"], event({})],
];
for (const [args, input] of WARM_UPS) {
  const env = {
    HOME: home,
    USERPROFILE: home,
    XDG_CACHE_HOME: home,
    XDG_DATA_HOME: home,
    CLAUDE_CONFIG_DIR: home,
    SUBCOST_MANAGED_DIR: home,
    SUBCOST_BUILDING: "1",
  };
  // The first run reads the logs, and the second the cache.
  for (let run = 0; run < 2; run++)
    spawnSync(process.execPath, [resolve(manifest.bin.subcost), ...args], { cwd: home, env, input });
  rmSync(join(home, "subcost"), { recursive: true, force: true });
}
rmSync(home, { recursive: true });

const inputs = [command, library].flatMap(({ metafile }) => Object.keys(metafile.inputs));
const packages = new Set(inputs.flatMap((path) => /.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []));
const notices = [...packages].sort().map((folder) => {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const file = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
  return `${name} ${version} (${license})\n\n${file ? readFileSync(join(folder, file), "utf8") : ""}`;
});
writeFileSync("dist/THIRD-PARTY.txt", notices.join(`\n${"-".repeat(80)}\n`));

const schemas = await build({ ...common, format: "esm", entryPoints: ["scripts/schemas.ts"], write: false });
const { jsonSchemas } = await import(`data:text/javascript,${encodeURIComponent(schemas.outputFiles[0].text)}`);
mkdirSync("dist/schemas");
for (const [name, schema] of Object.entries(jsonSchemas)) {
  writeFileSync(`dist/schemas/${name}.schema.json`, `${JSON.stringify(schema, null, 2)}\n`);
}

const declarations =
  "--ignoreConfig --declaration --emitDeclarationOnly --outDir dist/types --rootDir src --strict --skipLibCheck";
const platform = "--module nodenext --target es2023 --types node";
execFileSync(
  process.execPath,
  ["node_modules/typescript/bin/tsc", "src/index.ts", ...`${declarations} ${platform}`.split(" ")],
  { stdio: "inherit" },
);
