import { buildSync } from "esbuild";
import { ROOT } from "./home.js";

/** The files that an entry loads when it runs, and what it loads from outside the project. */
export function closureOf(entry) {
  const { inputs } = buildSync({
    absWorkingDir: ROOT,
    entryPoints: [entry],
    bundle: true,
    platform: "node",
    packages: "external",
    format: "esm",
    metafile: true,
    write: false,
  }).metafile;
  const outside = Object.entries(inputs).flatMap(([file, { imports }]) =>
    imports.filter(({ external }) => external).map(({ path }) => `${file} imports ${path}`),
  );
  return { files: Object.keys(inputs), outside };
}
