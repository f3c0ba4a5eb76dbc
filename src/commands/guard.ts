import { isPresent } from "../base/lists.js";
import { guardView } from "../render/views/guard.js";
import { guardState } from "../results/guard.js";
import type { CommandSpec, OutputFlags } from "./flags.js";
import { placesFrom, rulesIn } from "./options.js";
import { emit } from "./output.js";
import type { CommonFlags } from "./policy-flags.js";
import { BUDGET_FLAGS, CONFIG_FLAGS, EXPECT_FLAG, GUARD_FLAGS } from "./policy-flags.js";

export const guardCommand: CommandSpec = {
  name: "guard",
  summary: "what is enforced here, and how to turn it on",
  description:
    "Says what the plugin holds subagents to in this project, and the next step. Given a policy's flags, it first writes them to subcost.config.json.",
  flags: [EXPECT_FLAG, ...BUDGET_FLAGS, ...GUARD_FLAGS, ...CONFIG_FLAGS.filter(({ usage }) => usage.endsWith("<dir>"))],
  formats: ["table", "json"],
  examples: ["subcost guard", "subcost guard --expect '*=!opus' --max-cost 5 --enforce fix"],
  run(flags: CommonFlags & OutputFlags): Promise<void> {
    const changes = Object.fromEntries(Object.entries(rulesIn(flags)).filter(([, value]) => isPresent(value)));
    return emit(guardState(changes, placesFrom(flags)), { document: guardView }, flags);
  },
};
