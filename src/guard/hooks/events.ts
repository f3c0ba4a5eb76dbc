import { accessSync, constants, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { type LoadOptions, savedFolderOf } from "../../audit/options.js";
import { logsNotKept, save } from "../../audit/save.js";
import { environmentOf, OWNER_ONLY, ownFoldersOf, writeWhole } from "../../base/environment.js";
import { messageOf } from "../../base/errors.js";
import { pathsIn, readSmallFile, statOf } from "../../base/files.js";
import { fileNameFor } from "../../base/ids.js";
import { distinct } from "../../base/lists.js";
import { guardActionsIn } from "../../inputs/records/launches.js";
import { removeFiles } from "../../inputs/saved/write.js";
import { evidenceSchema } from "../../model/evidence-schema.js";
import { doubtsIn } from "../../model/policy.js";
import type { GuardAction } from "../../model/verdict-schema.js";
import { evidenceFor } from "../../verdict/config/lookup.js";
import { BUILT_INS, typesKnownIn } from "../../verdict/model-ladder.js";
import { isEnforcing } from "../rules.js";
import { type Decision, evidenceNow, findLive, type LiveContext, launchLogOf } from "./context.js";
import { isLaunch } from "./event.js";
import type { Answerer, Gap, HookAnswer } from "./guard.js";
import { guardAgent, guardLaunch, guardResume, reachesUser, recorded, untold } from "./guard.js";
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

/** Where the guard does less than the policy seems to say. */
function caveatsOf(context: LiveContext): Pick<HookAnswer, "doubts" | "unwritable"> {
  if (!reachesUser(context.event)) return {};
  const launches = launchLogOf(context);
  const knownTypes =
    Object.keys(context.options.expect ?? {}).length > 0 ? typesKnownIn(evidenceNow(context).evidence) : [];
  const doubts = doubtsIn(context.options, distinct([...knownTypes, context.event.tool?.input.subagent_type])).filter(
    ({ written }) => launches.takeOnce([`doubt ${written}`]).length > 0,
  );
  const cannotCount =
    context.options.maxAgents !== undefined && !launches.tryAppend({ kind: "told", key: "writable", by: "" });
  return { doubts, unwritable: cannotCount ? launches.path : undefined };
}

/** A hook that stands outside does not see every launch, and sees limits only through the status line. */
function gapsOf(context: LiveContext): Gap[] {
  const { event, options } = context;
  const { expect = {}, maxCost, maxAgentCost, maxAgents, maxLimitPercent } = options;
  if (event.standsAside || event.agentId) return [];
  const isOpen: Record<Gap, boolean> = {
    models: isEnforcing(options) && Object.keys(expect).length > 0,
    budgets: isEnforcing(options) && (maxCost ?? maxAgentCost ?? maxAgents) !== undefined,
    limits: maxLimitPercent !== undefined,
  };
  const gaps = (Object.keys(isOpen) as Gap[]).filter((gap) => isOpen[gap]);
  const untoldKeys = launchLogOf(context).takeOnce(gaps.map((gap) => `gap ${gap}`));
  return gaps.filter((gap) => untoldKeys.includes(`gap ${gap}`));
}

/**
 * All that is left to a hook where the module runs. The module reads no definitions, so it could move this agent only
 * request by request, which leaves it unable to compact. Once the launch is right, the module has nothing to say.
 */
async function earlyCorrection(context: LiveContext): Promise<Decision | undefined> {
  const { event, options } = context;
  const { model, subagent_type: type = "general-purpose" } = event.tool?.input ?? {};
  if (options.enforce !== "fix" || !isLaunch(event) || model || BUILT_INS.has(type)) return undefined;
  const decision = await guardLaunch({
    ...context,
    options: { ...options, maxCost: undefined, maxAgents: undefined, maxLimitPercent: undefined },
  });
  return decision?.updatedInput && decision;
}

const ANSWERERS: Record<string, Answerer> = {
  SessionStart: async (context) => ({ gaps: gapsOf(context), unsaved: await saveWhatIsOwed(context.options) }),
  async PreToolUse(context) {
    if (context.event.standsAside) return recorded(await earlyCorrection(context), context);
    const ended = (await guardAgent(context)) ?? (await guardResume(context));
    if (ended || !isLaunch(context.event)) return recorded(ended, context);
    return { ...recorded(await guardLaunch(context), context), ...caveatsOf(context) };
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
  async Stop(context) {
    const notice = await noticeOfTurn(context);
    // Settings that have no hook on a session's start hear of the gaps with its first agents.
    return { notice, forUser: untold("user", actionsOf(context), context), gaps: notice && gapsOf(context) };
  },
  // It takes the place of Stop at a limit. Only the module can show this, so nothing here counts as told.
  StopFailure: async (context) => (context.event.agentId ? {} : { notice: await noticeOfTurn(context) }),
  async SessionEnd({ event, options }) {
    const { files } = findLive(event.sessionId, dirname(event.transcriptPath), options);
    const log = files.find(({ kind }) => kind !== "saved" && kind !== "record");
    if (log) await saveEnded(event.sessionId, log.path, options);
    return {};
  },
};

export const answerEvent: Answerer = async (context) =>
  Object.hasOwn(ANSWERERS, context.event.name) ? ((await ANSWERERS[context.event.name]?.(context)) ?? {}) : {};

// Nothing that a hook says at a session's end is shown, and Claude Code soon kills it.
// So it first notes the log that it is about to save, and the next session's start makes up for what is still noted.

const notesFolderOf = ({ env }: LoadOptions): string => join(ownFoldersOf(environmentOf(env)).cache, "unsaved");

async function saveEnded(sessionId: string, log: string, options: LoadOptions): Promise<void> {
  const note = join(notesFolderOf(options), fileNameFor(sessionId));
  try {
    writeWhole(note, log);
  } catch {}
  if (!logsNotKept(await save([log], { ...options, needsRequests: "live" }))[0]) removeFiles([note]);
}

/** Returns why a session is not saved, or will not be. */
async function saveWhatIsOwed(options: LoadOptions): Promise<string | undefined> {
  const notes = pathsIn(notesFolderOf(options));
  try {
    const logs = distinct(notes.map((note) => readSmallFile(note)?.text)).filter(statOf);
    // Each is tried once, so that no later start waits for it again.
    removeFiles(notes);
    mkdirSync(savedFolderOf(options), { recursive: true, mode: OWNER_ONLY.folder });
    accessSync(savedFolderOf(options), constants.W_OK);
    const [lost] = logs.length > 0 ? logsNotKept(await save(logs, options)) : [];
    return lost && `Cannot read ${lost.file}: ${lost.detail}.`;
  } catch (error) {
    return messageOf(error);
  }
}
