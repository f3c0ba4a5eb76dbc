import { distinct, lazily } from "../base/lists.js";
import type { Evidence } from "../model/evidence-schema.js";
import { replacementsFor } from "../model/expectation.js";
import { familyOf, type Remaps } from "../model/model-names.js";
import type { Expectations } from "../model/policy.js";
import type { AgentLog, SessionLog } from "../model/session.js";
import type { GuardAction } from "../model/verdict-schema.js";
import { isWrongCheck } from "../model/verdicts.js";
import type { ClaudeConfig } from "./config/claude-config.js";
import type { Outlook } from "./forecast.js";
import type { AgentJudge, Judgements } from "./judge.js";
import { judgePolicies, type PolicyJudgement } from "./judge-policy.js";
import type { Judgement, Situation } from "./ladder.js";
import { BUILT_INS, typesKnownIn } from "./model-ladder.js";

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
export interface JudgedAgent {
  log: AgentLog;
  session: SessionContext;
  /** Absent for the main conversation and for helpers. */
  judged?: Judgements & { evidence: Evidence; remaps: Remaps };
  policy?: PolicyJudgement;
}

/** All that a result is made from: tokens without prices, and verdicts with their evidence. It has no cycles. */
export interface SessionVerdicts extends SessionContext {
  runs: JudgedAgent[];
  /** The launches whose transcript is missing. */
  lostRuns: JudgedAgent[];
  /** Those that are defined, built in or seen to run. */
  knownTypes(): readonly string[];
}

/** `judgesOf` gives an agent's judges, the best informed first. The first that can tell decides. */
export function judgeSession(
  context: Omit<SessionContext, "models">,
  judgesOf: (agent: AgentLog) => Iterable<AgentJudge>,
  policies: readonly Expectations[],
): SessionVerdicts {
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

  const runOf = (log: AgentLog): JudgedAgent => {
    let judged: JudgedAgent["judged"];
    let policy: JudgedAgent["policy"];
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

export function subagentsAmong<Each extends JudgedAgent>(runs: readonly Each[]): Each[] {
  return runs.filter((run) => run.log.role === "subagent");
}

export function isWrongModel({ judged }: JudgedAgent): boolean {
  return isWrongCheck(judged?.model.check);
}

/** By the id of the call that was corrected. */
type Corrections = ReadonlyMap<string | undefined, GuardAction>;

function correctionsIn(actions: readonly GuardAction[]): Corrections {
  return new Map(actions.filter(({ action }) => action === "corrected").map((action) => [action.subjectId, action]));
}

/** Claude Code logs a hook's rewrite only once the agent has ended. Until then the guard's own record stands in. */
function withCorrection(agent: AgentLog, corrections: Corrections): AgentLog {
  const { launch, version } = agent;
  const correction = launch.rewrite ? undefined : corrections.get(launch.callId);
  if (!correction) return agent;
  const expected = String(correction.limit).split(",");
  const [first] = replacementsFor(correction.model ?? "", expected, { parentModels: launch.parentModels, version });
  if (!first) return agent;
  const rewrite = { callId: correction.subjectId, model: familyOf(first.name), effort: launch.effort, byGuard: true };
  return { ...agent, launch: { ...launch, rewrite } };
}
