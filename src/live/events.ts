import { statOf } from "../base/files.js";
import { evidenceFor } from "../config/lookup.js";
import type { GuardAction } from "../model/guard.js";
import { save } from "../results/save.js";
import { evidenceSchema } from "../store/evidence-schema.js";
import { guardActionsIn } from "../store/launch-records.js";
import type { Answerer } from "./answer.js";
import { reachesUser, recorded, untold } from "./answer.js";
import type { LiveContext } from "./context.js";
import { evidenceNow, launchLogOf } from "./context.js";
import { guardAgent } from "./guard-agent.js";
import { guardLaunch } from "./guard-launch.js";
import { isLaunch } from "./hook-event.js";
import { noticeOfAgent, noticeOfTurn } from "./notices.js";

const actionsOf = (context: LiveContext): GuardAction[] => guardActionsIn(launchLogOf(context).read());
const endedOf = (context: LiveContext): GuardAction[] => actionsOf(context).filter(({ action }) => action === "ended");

/** Records what decides an agent's model, while that can still be seen. */
function witness(context: LiveContext): void {
  const { agentId, agentType } = context.event;
  if (!agentId || !agentType) return;
  const evidence = evidenceSchema.parse(evidenceFor(agentType, evidenceNow(context).evidence));
  launchLogOf(context).append({ kind: "launch", agentId, type: agentType, evidence });
}

const ANSWERERS: Record<string, Answerer> = {
  async PreToolUse(context) {
    const ended = await guardAgent(context);
    return recorded(ended ?? (isLaunch(context.event) ? await guardLaunch(context) : undefined), context);
  },
  async SubagentStart(context) {
    witness(context);
    return {};
  },
  // The parent of an agent that was ended is told "completed": here if it waited, and else with the notice.
  async PostToolUse(context) {
    const ended = endedOf(context).filter(({ subjectId }) => subjectId === context.event.tool?.resultAgentId);
    return {
      forParent: untold("parent", ended, context),
      forUser: reachesUser(context.event) ? untold("user", ended, context) : [],
    };
  },
  UserPromptSubmit: async (context) => ({ forParent: untold("parent", endedOf(context), context) }),
  SubagentStop: async (context) => ({ notice: await noticeOfAgent(context) }),
  Stop: async (context) => ({
    notice: await noticeOfTurn(context),
    forUser: untold("user", actionsOf(context), context),
  }),
  async SessionEnd({ event, options }) {
    if (statOf(event.transcriptPath)) await save([event.transcriptPath], options);
    return {};
  },
};

export const answerEvent: Answerer = async (context) =>
  Object.hasOwn(ANSWERERS, context.event.name) ? ((await ANSWERERS[context.event.name]?.(context)) ?? {}) : {};
