import { distinct, lazily } from "../base/lists.js";
import type { ClaudeConfig } from "../config/claude-config.js";
import type { Expectations } from "../config/policy.js";
import type { GuardAction } from "../model/guard-schema.js";
import type { Remaps } from "../model/model-names.js";
import type { AgentLog, SessionLog } from "../model/session.js";
import type { Evidence } from "../store/evidence-schema.js";
import { BUILT_INS, typesKnownIn } from "./built-ins.js";
import { correctionsIn, withCorrection } from "./corrections.js";
import type { Outlook } from "./forecast.js";
import type { AgentJudge, Judgements } from "./judge.js";
import type { Judgement } from "./judgement.js";
import type { Situation } from "./ladder.js";
import { isWrongCheck } from "./names.js";
import type { PolicyJudgement } from "./policy.js";
import { judgePolicies } from "./policy.js";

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
  /** The launches whose transcript is missing. */
  lostRuns: Run[];
  /** Those that are defined, built in or seen to run. */
  knownTypes(): readonly string[];
}

/** `judgesOf` gives an agent's judges, the best informed first. The first that can tell decides. */
export function judgeSession(
  context: Omit<SessionContext, "models">,
  judgesOf: (agent: AgentLog) => Iterable<AgentJudge>,
  policies: readonly Expectations[],
): SessionRecord {
  const models = new Set<string>();
  for (const agent of context.log.agents) for (const request of agent.requests) models.add(request.model);
  const session = { ...context, models: [...models] };
  const corrections = correctionsIn(context.guardActions);
  const refused = new Set(
    context.guardActions.filter(({ action }) => action === "refused").map((each) => each.subjectId),
  );
  const knownTypes = lazily(() =>
    distinct([...typesKnownIn(context.config), ...context.log.agents.map(({ type }) => type)]),
  );

  const runOf = (log: AgentLog): Run => {
    let judged: Run["judged"];
    let policy: Run["policy"];
    for (const judge of log.role === "subagent" ? judgesOf(log) : []) {
      const { model, effort, situation } = judge.judge(withCorrection(log, corrections));
      const isSettled = model.check.verdict !== "unknown";
      if (!judged || isSettled) {
        judged = { model, effort, situation, evidence: judge.evidence, remaps: judge.believed.remaps };
        const evidence = { remaps: judge.withShell.remaps, forecast: forecastIn(model, situation), knownTypes };
        // One that the guard refused at its first request never ran.
        policy = refused.has(log.id) && log.requests.length === 0 ? undefined : judgePolicies(log, policies, evidence);
      }
      if (isSettled) break;
    }
    return { log, session, judged, policy };
  };
  const { agents, lostAgents } = context.log;
  return { ...session, runs: agents.map(runOf), lostRuns: lostAgents.map(runOf), knownTypes };
}

/** Undefined where a definition that was not found may have named the model. */
function forecastIn({ ladder: { winner } }: Judgement, { type, definition }: Situation): string | undefined {
  return winner.isNamed || definition || (type !== null && BUILT_INS.has(type)) ? winner.targets[0] : undefined;
}

export function subagentRuns<Each extends Run>(runs: readonly Each[]): Each[] {
  return runs.filter((run) => run.log.role === "subagent");
}

export function isWrongModel({ judged }: Run): boolean {
  return isWrongCheck(judged?.model.check);
}
