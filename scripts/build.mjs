// Builds dist/: the command, the library with its types, the reader's worker, and the JSON Schemas.
import { execFileSync } from "node:child_process";
import { chmodSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";

const manifest = JSON.parse(readFileSync("package.json", "utf8"));
const common = { bundle: true, platform: "node", format: "esm", target: "node20", logLevel: "warning" };

rmSync("dist", { recursive: true, force: true });

// Bundled, the command starts in about half the time. The chart libraries stay outside, and load only for HTML.
const { metafile } = await build({
  ...common,
  entryPoints: { cli: "src/cli.ts", index: "src/index.ts", worker: "src/logs/worker.ts" },
  outdir: "dist",
  splitting: true,
  minifyWhitespace: true,
  minifySyntax: true,
  metafile: true,
  external: ["@observablehq/plot", "linkedom"],
  define: { SUBCOST_VERSION: JSON.stringify(manifest.version) },
  banner: { js: 'import{createRequire}from"node:module";const require=createRequire(import.meta.url);' },
});
chmodSync(manifest.bin.subcost, 0o755);

const bundled = new Set(
  Object.keys(metafile.inputs).flatMap((path) => /.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []),
);
const notices = [...bundled].sort().map((folder) => {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const file = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
  return `${name} ${version} (${license})\n\n${file ? readFileSync(join(folder, file), "utf8") : ""}`;
});
writeFileSync("dist/THIRD-PARTY.txt", notices.join(`\n${"-".repeat(80)}\n`));

const schemas = await build({ ...common, entryPoints: ["scripts/schemas.ts"], write: false });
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
