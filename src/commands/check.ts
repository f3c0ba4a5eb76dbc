import { EVERY_OTHER_TYPE } from "../config/policy.js";
import { checkComment, checkView } from "../render/views/check.js";
import { type CheckOptions, check } from "../results/check.js";
import { CAUSES, VERDICTS } from "../verdict/names.js";
import { EXIT } from "./exit-codes.js";
import type { CommandSpec, FlagsOf } from "./flags.js";
import { ALL_TARGETS, listOf, optionsFrom, PERIOD_FLAGS, SOURCE_FLAG } from "./flags.js";
import { emit } from "./output.js";
import { BUDGET_FLAGS, VERDICT_FLAGS } from "./policy-flags.js";

const EXIT_BY_OUTCOME = { passed: EXIT.done, failed: EXIT.checkFailed, inconclusive: EXIT.couldNotRun };

export const checkCommand: CommandSpec = {
  name: "check",
  summary: "the same as an exit code, for CI and scripts",
  description:
    "Exits 1 when a named model or effort did not apply or a budget is passed, 2 when the logs do not settle that, and else 0.",
  argument: ALL_TARGETS,
  flags: [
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
    ...[BUDGET_FLAGS, PERIOD_FLAGS, SOURCE_FLAG, VERDICT_FLAGS].flat(),
  ],
  formats: ["table", "json", "markdown"],
  examples: [
    "subcost check --allow call --max-cost 2.50",
    "claude -p … --output-format stream-json --verbose | subcost check - --expect '*=!opus'",
    "subcost check --since 2h --expect '*=haiku,sonnet'",
  ],
  async run(targets: string[], flags: FlagsOf<CheckOptions>): Promise<void> {
    const requiredTypes = (flags.expect ?? []).map(([type]) => type).filter((type) => type !== EVERY_OTHER_TYPE);
    const result = await check(targets, { ...optionsFrom(flags), requiredTypes });
    process.exitCode = EXIT_BY_OUTCOME[result.outcome];
    await emit(result, { document: checkView, markdown: checkComment }, flags);
  },
};
