import { execFileSync } from "node:child_process";
import { cpSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { closureOf } from "./support/closure.js";
import { Home, ROOT } from "./support/home.js";

test("the tarball, installed outside the checkout, is the whole product and no more", { timeout: 600_000 }, () => {
  const home = new Home();
  const session = home.session();
  // Enough files for worker threads.
  for (let index = 0; index < 450; index++) session.launch();
  home.save(session);

  // npm keeps the user's home for its registry and cache. It packs a copy, since packing rebuilds dist/ under the other tests.
  const npm = (cwd, ...args) =>
    execFileSync("npm", args, {
      cwd,
      encoding: "utf8",
      env: { ...process.env, HOME: process.env.SUBCOST_TEST_NPM_HOME },
      stdio: "pipe",
    });
  const [copy, prefix] = [join(home.path, "copy"), join(home.path, "prefix")];
  const manual = ["README.md", "CHANGELOG.md", "docs"];
  for (const name of ["package.json", ...manual, "src", "scripts", "test", "sample-logs", "plugin", ".claude-plugin"])
    cpSync(join(ROOT, name), join(copy, name), { recursive: true });
  symlinkSync(join(ROOT, "node_modules"), join(copy, "node_modules"));
  const [{ filename, files }] = JSON.parse(npm(copy, "pack", "--json", "--silent"));
  npm(home.path, "install", "--global", "--prefix", prefix, "--prefer-offline", "--no-audit", join(copy, filename));
  expect(
    files
      .map(({ path }) => path)
      .filter((path) => !/^(dist|src)\//.test(path))
      .sort(),
  ).toEqual([
    ".claude-plugin/marketplace.json",
    ".claude-plugin/plugin.json",
    "CHANGELOG.md",
    "README.md",
    ...readdirSync(join(ROOT, "docs"))
      .sort()
      .map((name) => `docs/${name}`),
    "package.json",
    "plugin/hooks.json",
    "plugin/module.js",
    "plugin/session-start.cjs",
    "plugin/skills/report/SKILL.md",
  ]);

  const { modules } = JSON.parse(readFileSync(join(ROOT, "plugin/hooks.json"), "utf8"));
  expect(files.map(({ path }) => path)).toEqual(expect.arrayContaining(closureOf(join("plugin", modules[0])).files));

  const run = (file, args, cwd = home.project) =>
    execFileSync(file, args, { cwd, env: home.env, encoding: "utf8", maxBuffer: 2 ** 28 });
  const subcost = (...args) => run(join(prefix, "bin/subcost"), args);
  expect(subcost("--version").trim()).toBe(JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8")).version);
  expect(subcost()).toContain("450 general-purpose agents");
  expect(subcost("--format", "html")).toContain("<main>");

  const program = `
    import * as subcost from "subcost";
    import { createRequire } from "node:module";
    const schemaOf = (name) => Object.keys(createRequire(process.cwd() + "/")("subcost/schemas/" + name + ".schema.json").properties);
    const { tally } = await subcost.report([${JSON.stringify(home.projects)}]);
    const refusal = await subcost.report(["nowhere"]).catch((error) => error instanceof subcost.SubcostError);
    console.log(JSON.stringify({ names: Object.keys(subcost), tally, refusal, report: schemaOf("report"), config: schemaOf("config") }));`;
  expect(
    JSON.parse(run(process.execPath, ["--input-type=module", "--eval", program], join(prefix, "lib"))),
  ).toMatchObject({
    names: ["SubcostError", "check", "report", "summary"],
    tally: { agents: 450 },
    refusal: true,
    report: expect.arrayContaining(["sessions"]),
    config: expect.arrayContaining(["expect"]),
  });
});
