import { distinct } from "../base/lists.js";
import type { AgentLog, SessionLog } from "../logs/types.js";
import type { AgentJudge, Judgements } from "./judge.js";
import { type Expectations, judgePolicy, type PolicyJudgement } from "./policy.js";

/** One agent's run, with its verdicts. */
export interface Run {
  log: AgentLog;
  session: AuditedSession;
  /** Absent for the main conversation and for helpers. */
  judged?: Judgements;
  policy?: PolicyJudgement;
}

export interface AuditedSession {
  log: SessionLog;
  judge: AgentJudge;
  runs: Run[];
  /** Every model that answered in it. */
  models: string[];
}

export function auditSession(log: SessionLog, judge: AgentJudge, expectations: Expectations): AuditedSession {
  const models = distinct(log.agents.flatMap((agent) => agent.requests.map((request) => request.model)));
  const session: AuditedSession = { log, judge, runs: [], models };
  session.runs = log.agents.map((agent) =>
    agent.role === "subagent"
      ? {
          log: agent,
          session,
          judged: judge.judge(agent),
          policy: judgePolicy(agent, expectations, judge.withShell.remaps),
        }
      : { log: agent, session },
  );
  return session;
}

export function subagentRuns(runs: readonly Run[]): Run[] {
  return runs.filter((run) => run.log.role === "subagent");
}
