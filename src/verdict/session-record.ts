import type { Expectations } from "../config/policy.js";
import type { ClaudeConfig, Evidence } from "../config/types.js";
import type { GuardAction } from "../model/guard.js";
import type { Remaps } from "../model/model-names.js";
import type { AgentLog, SessionLog } from "../model/session.js";
import { correctionsIn, withCorrection } from "./corrections.js";
import type { Outlook } from "./forecast.js";
import type { AgentJudge, Judgements } from "./judge.js";
import { isWrongCheck } from "./names.js";
import type { PolicyJudgement } from "./policy.js";
import { judgePolicy } from "./policy.js";

/** What a session's agents have in common. Its outlook is today's config, which advice goes by. */
export interface SessionContext extends Outlook {
  log: SessionLog;
  config: ClaudeConfig;
  /** Every model that answered in it. */
  models: string[];
  /** What subcost's hook did about its launches and agents. */
  guardActions: readonly GuardAction[];
}

/** One agent's run, with its verdicts. */
export interface Run {
  log: AgentLog;
  session: SessionContext;
  /** Absent for the main conversation and for helpers. */
  judged?: Judgements & { evidence: Evidence; remaps: Remaps };
  policy?: PolicyJudgement;
}

/** All that a result is made from: tokens without prices, and verdicts with their evidence. It has no cycles. */
export interface SessionRecord extends SessionContext {
  runs: Run[];
}

/** `judgesOf` gives an agent's judges, the best informed first. The first that can tell decides. */
export function judgeSession(
  context: Omit<SessionContext, "models">,
  judgesOf: (agent: AgentLog) => Iterable<AgentJudge>,
  expectations: Expectations,
): SessionRecord {
  const models = new Set<string>();
  for (const agent of context.log.agents) for (const request of agent.requests) models.add(request.model);
  const session = { ...context, models: [...models] };
  const corrections = correctionsIn(context.guardActions);
  const runs = context.log.agents.map((log): Run => {
    let judged: Run["judged"];
    let policy: Run["policy"];
    for (const judge of log.role === "subagent" ? judgesOf(log) : []) {
      const { model, effort, situation } = judge.judge(withCorrection(log, corrections));
      const isSettled = model.check.verdict !== "unknown";
      if (!judged || isSettled) {
        judged = { model, effort, situation, evidence: judge.evidence, remaps: judge.believed.remaps };
        policy = judgePolicy(log, expectations, judge.withShell.remaps);
      }
      if (isSettled) break;
    }
    return { log, session, judged, policy };
  });
  return { ...session, runs };
}

export function subagentRuns<Each extends Run>(runs: readonly Each[]): Each[] {
  return runs.filter((run) => run.log.role === "subagent");
}

export function isWrongModel({ judged }: Run): boolean {
  return isWrongCheck(judged?.model.check);
}
