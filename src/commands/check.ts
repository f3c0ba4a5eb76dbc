import { Command } from "commander";
import { checkView } from "../render/views/check.js";
import { type CheckOptions, type CheckResult, check } from "../results/check.js";
import { CAUSES, VERDICTS } from "../verdict/names.js";
import { EVERY_OTHER_TYPE } from "../verdict/policy.js";
import { EXIT } from "./exit-codes.js";
import {
  type CommonFlags,
  listOf,
  type OutputFlags,
  withBudgetFlags,
  withExamples,
  withOutputFlags,
  withVerdictFlags,
} from "./flags.js";
import { optionsFrom } from "./options.js";
import { emit } from "./output.js";

type Flags = CommonFlags & OutputFlags & Pick<CheckOptions, "allow" | "failOn">;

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
    .option("--allow <list>", "verdicts or causes that pass, such as call", listOf([...VERDICTS, ...CAUSES]))
    .option(
      "--fail-on <list>",
      "model verdicts that also fail: default, unknown",
      listOf(VERDICTS.filter((name) => name !== "match")),
    )
    .action(run);
  withOutputFlags(withBudgetFlags(withVerdictFlags(command)), ["table", "json", "markdown"]);
  return withExamples(
    command,
    "subcost check --allow call --max-cost 2.50",
    "subcost check --expect Explore=haiku --expect '*=sonnet'",
  );
}

async function run(targets: string[], flags: Flags): Promise<void> {
  const requiredTypes = (flags.expect ?? []).map(([type]) => type).filter((type) => type !== EVERY_OTHER_TYPE);
  const result = await check(targets, {
    ...optionsFrom(flags, { targets }),
    allow: flags.allow,
    failOn: flags.failOn,
    requiredTypes,
  });
  process.exitCode = EXIT_BY_OUTCOME[result.outcome];
  await emit(result, { document: checkView }, flags);
}
