import type { AgentLog, SessionLog } from "../logs/types.js";
import type { AgentJudge, Judgements } from "./judge.js";
import { type Expectations, judgePolicy, type PolicyJudgement } from "./policy.js";

/** One agent's run, with its verdicts. */
export interface Run {
  log: AgentLog;
  session: SessionRecord;
  /** Absent for the main conversation and for helpers. */
  judged?: Judgements;
  policy?: PolicyJudgement;
}

export interface SessionRecord {
  log: SessionLog;
  judge: AgentJudge;
  runs: Run[];
  /** Every model that answered in it. */
  models: string[];
}

export function judgeSession(log: SessionLog, judge: AgentJudge, expectations: Expectations): SessionRecord {
  const models = new Set<string>();
  for (const agent of log.agents) for (const request of agent.requests) models.add(request.model);
  const session: SessionRecord = { log, judge, runs: [], models: [...models] };
  session.runs = log.agents.map((agent) =>
    agent.role === "subagent"
      ? {
          log: agent,
          session,
          judged: judge.judge(agent),
          policy: judgePolicy(agent, expectations, judge.withShell.remaps),
        }
      : { log: agent, session, judged: undefined, policy: undefined },
  );
  return session;
}

export function subagentRuns(runs: readonly Run[]): Run[] {
  return runs.filter((run) => run.log.role === "subagent");
}
