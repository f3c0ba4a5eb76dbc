import { join } from "node:path";
import { isWithin } from "../base/files.js";
import type { AgentLog } from "../model/session.js";
import { BUILT_INS } from "./built-ins.js";
import type { AgentJudge, Judgements } from "./judge.js";
import { hasWrongVerdict } from "./judge.js";

/**
 * The judge of an agent that was launched after its session had moved. The new folder's config decides, unless
 * Claude Code may have kept the first folder's, and that accounts better for what ran. It keeps all of it in a
 * worktree that it made itself, and after `/cd` it can keep the definitions that it has listed.
 */
export function judgeAfterMove(
  agent: AgentLog,
  firstFolder: string | undefined,
  judges: { here: AgentJudge; before: AgentJudge },
): AgentJudge {
  const isOwnWorktree = !!firstFolder && isWithin(agent.cwd ?? "", join(firstFolder, ".claude", "worktrees"));
  const keepsDefinition = agent.launch.listed?.isBeforeMove === true && !BUILT_INS.has(agent.type);
  if (!isOwnWorktree && !keepsDefinition) return judges.here;
  const [here, before] = [judges.here.judge(agent), judges.before.judge(agent)];
  // Where the new folder cannot tell, as when it lacks the definition, the first one can.
  const lacksDefinition = here.model.check.cause === "no-definition";
  return doubtOf(before) < doubtOf(here) || lacksDefinition ? judges.before : judges.here;
}

function doubtOf(judged: Judgements): number {
  return hasWrongVerdict(judged) ? 2 : Number(judged.model.check.verdict === "unknown");
}
