import { Command } from "commander";
import { EVERY_OTHER_TYPE } from "../config/policy.js";
import { checkComment, checkView } from "../render/views/check.js";
import { type CheckOptions, type CheckResult, check } from "../results/check.js";
import { CAUSES, VERDICTS } from "../verdict/names.js";
import { EXIT } from "./exit-codes.js";
import { listOf, type OutputFlags, PERIOD_FLAGS, SOURCE_FLAG, withExamples, withFlags } from "./flags.js";
import { optionsFrom } from "./options.js";
import { emit, withOutputFlags } from "./output.js";
import type { CommonFlags } from "./policy-flags.js";
import { BUDGET_FLAGS, VERDICT_FLAGS } from "./policy-flags.js";

type Flags = CommonFlags & OutputFlags & Pick<CheckOptions, "allow" | "failOn" | "since" | "until" | "source">;

const EXIT_BY_OUTCOME: Record<CheckResult["outcome"], number> = {
  passed: EXIT.done,
  failed: EXIT.checkFailed,
  inconclusive: EXIT.couldNotRun,
};

export function checkCommand(): Command {
  const command = new Command("check")
    .summary("the same as an exit code, for CI and scripts")
    .description(
      "Exits 1 when a named model or effort did not apply or a budget is passed, 2 when nothing could be judged, and else 0.",
    )
    .argument("[target...]", "as for report")
    .action(run);
  const own = [
    {
      usage: "--allow <list>",
      description: "verdicts or causes that pass, such as call",
      parse: listOf([...VERDICTS, ...CAUSES]),
    },
    {
      usage: "--fail-on <list>",
      description: "model verdicts that also fail: default, unknown",
      parse: listOf(VERDICTS.filter((name) => name !== "match")),
    },
  ];
  withOutputFlags(withFlags(command, [...own, ...BUDGET_FLAGS, ...PERIOD_FLAGS, SOURCE_FLAG, ...VERDICT_FLAGS]), [
    "table",
    "json",
    "markdown",
  ]);
  return withExamples(
    command,
    "subcost check --allow call --max-cost 2.50",
    "claude -p … --output-format stream-json --verbose | subcost check - --expect '*=!opus'",
    "subcost check --since 2h --expect '*=haiku,sonnet'",
  );
}

async function run(targets: string[], flags: Flags): Promise<void> {
  const requiredTypes = (flags.expect ?? []).map(([type]) => type).filter((type) => type !== EVERY_OTHER_TYPE);
  const result = await check(targets, {
    ...optionsFrom(flags),
    since: flags.since,
    until: flags.until,
    source: flags.source,
    allow: flags.allow,
    failOn: flags.failOn,
    requiredTypes,
  });
  process.exitCode = EXIT_BY_OUTCOME[result.outcome];
  await emit(result, { document: checkView, markdown: checkComment }, flags);
}
