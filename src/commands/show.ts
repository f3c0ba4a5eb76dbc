import { showView } from "../render/views/show.js";
import type { AgentSearch } from "../results/find-agent.js";
import { show } from "../results/show.js";
import type { CommandSpec, FlagsOf } from "./flags.js";
import { allFlag, inFlag, optionsFrom } from "./flags.js";
import { emit } from "./output.js";
import { VERDICT_FLAGS } from "./policy-flags.js";

export const showCommand: CommandSpec = {
  name: "show",
  summary: "why one agent cost what it did",
  description: "One agent's launch, startup, tools, requests and hand-back.",
  argument: ["<agent-id>", "an agent's id or the start of it, or main"],
  flags: [
    allFlag("list every request"),
    inFlag("where to look, in place of this project and then all others"),
    ...VERDICT_FLAGS,
  ],
  formats: ["table", "json", "markdown", "csv"],
  examples: ["subcost show a3f9c21", "subcost show main --in 7c1e4a52"],
  async run(id: string, flags: FlagsOf<AgentSearch>): Promise<void> {
    await emit(await show(id, optionsFrom(flags)), { document: showView, csv: (formats) => formats.showCsv }, flags);
  },
};
