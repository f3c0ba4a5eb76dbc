import { Command } from "commander";
import { isPresent } from "../base/lists.js";
import { guardView } from "../render/views/guard.js";
import { guardState } from "../results/guard.js";
import type { OutputFlags } from "./flags.js";
import { withExamples, withFlags } from "./flags.js";
import { rulesIn } from "./options.js";
import { emit, withOutputFlags } from "./output.js";
import type { CommonFlags } from "./policy-flags.js";
import { BUDGET_FLAGS, CONFIG_FLAGS, EXPECT_FLAG, GUARD_FLAGS } from "./policy-flags.js";

export function guardCommand(): Command {
  const command = new Command("guard")
    .summary("what is enforced here, and how to turn it on")
    .description(
      "Says what the plugin holds subagents to in this project, and the next step. Given a policy's flags, it first writes them to subcost.config.json.",
    )
    .action(run);
  const places = CONFIG_FLAGS.filter(({ usage }) => usage.endsWith("<dir>"));
  withOutputFlags(withFlags(command, [EXPECT_FLAG, ...BUDGET_FLAGS, ...GUARD_FLAGS, ...places]), ["table", "json"]);
  return withExamples(command, "subcost guard", "subcost guard --expect '*=!opus' --max-cost 5 --enforce fix");
}

async function run(flags: CommonFlags & OutputFlags): Promise<void> {
  const { project, configDir } = flags;
  const changes = Object.fromEntries(Object.entries(rulesIn(flags)).filter(([, value]) => isPresent(value)));
  await emit(guardState(changes, { project, configDir }), { document: guardView }, flags);
}
