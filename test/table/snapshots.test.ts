import { expect, test } from "vitest";
import { EXPERIMENT, onSamples, TRANSLATION } from "../support/samples.js";

const experimentAgent = () =>
  JSON.parse(onSamples(["report", EXPERIMENT, "--json"]).stdout).sessions[0].agents[3].shortId;

test.each([
  ["report", () => ["report", TRANSLATION]],
  ["report-wide", () => ["report", EXPERIMENT], { COLUMNS: "140" }],
  ["report-markdown", () => ["report", TRANSLATION, "--format", "markdown"]],
  ["report-csv", () => ["report", TRANSLATION, "--format", "csv"]],
  ["requests-csv", () => ["report", EXPERIMENT, "--requests"]],
  ["check", () => ["check", TRANSLATION, "--expect", "Explore=haiku", "--max-startup-tokens", "20000"]],
  ["show", () => ["show", experimentAgent()]],
  ["agents", () => ["agents", "--main-model", "opus"]],
  ["summary", () => ["summary"]],
  ["summary-by-session", () => ["summary", "--by", "session"], { COLUMNS: "160" }],
  ["compare", () => ["compare", "type:general-purpose", "type:reader", "--in", EXPERIMENT]],
])("%s", async (name, argsOf, env) => {
  const args = argsOf();
  const { status, stdout, stderr } = onSamples(args, env);
  await expect(`$ subcost ${args.join(" ")}\n${stdout}${stderr}[exit ${status}]\n`).toMatchFileSnapshot(
    `snapshots/${name}.txt`,
  );
});
