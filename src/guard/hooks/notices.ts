import { type BudgetResult, measureBudgets, subagentsOf } from "../../audit/sums/budgets.js";
import { mergedGroups, modelGroupOf } from "../../audit/sums/model-groups.js";
import { flatMap } from "../../base/lists.js";
import type { Policy } from "../../model/policy.js";
import type { ModelGroup, Taken } from "../../model/report-schema.js";
import { idsOf } from "../../model/session.js";
import type { Finding } from "../../model/verdict-schema.js";
import { FindingList } from "../../model/verdicts.js";
import type { JudgedAgent } from "../../verdict/session.js";
import { type LiveContext, type LiveSession, launchLogOf, liveSessions, sessionWithAgents } from "./context.js";
import { pointsTakenBy } from "./status.js";

/** Claude Code can fire the event before it has written the agent's last lines. */
const PATIENCE = { tries: 5, pauseMs: 100 };

const BUDGET_KEY = "budget ";

export interface HookNotice {
  /** The subagents that ended in the turn. Only when the main conversation stops. */
  ended?: ModelGroup[];
  /** What they took of the five-hour window, where there are readings. */
  taken?: Taken;
  findings: Finding[];
  budgets: BudgetResult[];
}

/** The subagents that ended in a turn. One in the background ends, with all below it, when its notice arrives. */
function endedIn({ log }: LiveSession, owner: LiveSession, runningIds: readonly string[]): JudgedAgent[] {
  const noticed = new Set(log.lastTurn?.noticeIds);
  const noticeOf = new Map<string | null, string | undefined>();
  return owner.runs.filter(({ log: agent }) => {
    const noticeId =
      noticeOf.get(agent.parentId) ?? agent.launch.noticeId ?? (noticed.has(agent.id) ? agent.id : undefined);
    noticeOf.set(agent.id, noticeId);
    if (agent.role !== "subagent" || runningIds.includes(agent.id)) return false;
    return noticeId
      ? noticed.has(noticeId)
      : owner.log === log && (agent.endedAt ?? 0) >= (log.lastTurn?.startedAt ?? 0);
  });
}

function findingsAbout(runs: readonly JudgedAgent[], sessions: readonly LiveSession[]): Finding[] {
  const ids = new Set(runs.map(({ log }) => log.id));
  const all = sessions.flatMap(({ digest }) => digest.runs);
  return new FindingList().add(all.flatMap(({ id, findings = [] }) => (ids.has(id) ? findings : []))).merged();
}

/** The budgets that are passed. One that holds for each agent is about those in `ids` alone. */
function budgetsOver(session: LiveSession, policy: Policy, about: (result: BudgetResult) => string[]): BudgetResult[] {
  return measureBudgets(session.digest, policy)
    .filter(({ status }) => status === "over")
    .flatMap((result) => {
      const agentIds = result.agentIds.length > 0 ? about(result) : [];
      return result.agentIds.length > 0 && agentIds.length === 0 ? [] : [{ ...result, agentIds }];
    });
}

export async function noticeOfTurn(context: LiveContext): Promise<HookNotice | undefined> {
  // An agent that outlives `/clear` stays with the session that launched it, and its notice comes to the new one.
  const sessions = await liveSessions(context);
  const [session] = sessions;
  if (!session) return undefined;
  const inTurn = sessions.flatMap((owner) => endedIn(session, owner, context.event.runningIds));
  if (inTurn.length === 0 && session.log.agents.every(({ role }) => role === "main")) return undefined;
  const launches = launchLogOf(context);
  // With no transcript nothing says when the turn began, and a resume that the module refuses ends an agent anew.
  const endingOf = ({ log }: JudgedAgent): string => `ended ${log.id} ${log.requests.length}`;
  const mayRepeat = context.event.standsAside || session.stored.part.transcripts.every(({ facts }) => facts.recorded);
  const untold = mayRepeat ? new Set(launches.takeOnce(inTurn.map(endingOf))) : undefined;
  const runs = inTurn.filter((run) => untold?.has(endingOf(run)) ?? true);
  const ended = new Set(runs.map(({ log }) => log.id));
  const stopped = new Set(
    session.guardActions.filter(({ action }) => action === "ended").map(({ subjectId }) => subjectId),
  );
  // The plugin's module has spoken of each budget that it acted on.
  const isTold = ({ budget, limit }: BudgetResult): boolean =>
    budget !== "maxAgentCost" &&
    !!session.log.guardActions?.some((action) => action.rule === budget && action.limit === limit);
  // An agent can pass a budget while it runs. That is said once, and not at every turn's end.
  const newsAmong = (keys: string[]): string[] =>
    context.event.name === "StopFailure"
      ? keys
      : launches.takeOnce(keys.map((key) => BUDGET_KEY + key)).map((key) => key.slice(BUDGET_KEY.length));
  const budgets = budgetsOver(session, context.options, ({ budget, agentIds }) =>
    budget === "maxAgentCost"
      ? newsAmong(agentIds.filter((id) => !stopped.has(id)))
      : agentIds.filter((id) => ended.has(id)),
  )
    .filter((result) => !isTold(result))
    .filter(
      ({ budget, limit }) =>
        (budget === "maxCost" && newsAmong([`maxCost ${limit}`]).length > 0) ||
        budget === "maxAgentCost" ||
        runs.length > 0,
    );

  const slices = flatMap(sessions, ({ digest }) => subagentsOf(digest)).filter(({ run }) => ended.has(run.id));
  // A share of the window is known for one session at a time.
  const areOwn = runs.length > 0 && runs.every((run) => session.runs.includes(run));
  const taken = areOwn ? await pointsTakenBy([...ended], session, context) : undefined;
  return { ended: mergedGroups(slices.map(modelGroupOf)), taken, findings: findingsAbout(runs, sessions), budgets };
}

export async function noticeOfAgent(context: LiveContext): Promise<HookNotice | undefined> {
  const { agentId = "", agentType } = context.event;
  // Claude Code's internal agents have no type.
  if (!agentId || agentType === "") return undefined;
  for (let tried = 1; ; tried++) {
    const session = await sessionWithAgents(context);
    const run = session?.runs.find(({ log }) => idsOf(log).includes(agentId));
    const isWritten = run !== undefined && (run.log.role !== "subagent" || run.log.requests.length > 0);
    if (isWritten || tried === PATIENCE.tries) {
      if (!session || !run?.judged) return undefined;
      const budgets = budgetsOver(session, context.options, ({ agentIds }) =>
        agentIds.filter((id) => id === run.log.id),
      );
      return { findings: findingsAbout([run], [session]), budgets };
    }
    await new Promise((resolve) => setTimeout(resolve, PATIENCE.pauseMs));
  }
}
