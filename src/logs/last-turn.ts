import { blocksOf, lineOf, textOf, timeOf } from "./line-schema.js";
import { readLines } from "./lines.js";
import { notificationsIn, queuedNotifications } from "./notifications.js";
import type { AgentLog } from "./types.js";

export interface Turn {
  startedAt: number;
  /** The ids in the notices that it received. */
  noticeIds: Set<string>;
}

/** The last turn of a main conversation: from a prompt, or a notice that woke it, to the end of the file. */
export function readLastTurn(path: string): Turn {
  let turn: Turn = { startedAt: 0, noticeIds: new Set() };
  let last: "message" | "reply" | "result" = "reply";
  const add = (value: object): void => {
    const line = lineOf(value);
    const blocks = line.type === "user" ? blocksOf(line.message?.content) : [];
    const notices = line.type === "attachment" ? queuedNotifications(value) : notificationsIn(textOf(blocks));
    const isPrompt = blocks.length > 0 && notices.length === 0 && !line.isMeta && !line.isCompactSummary;
    if (line.type === "assistant") last = "reply";
    else if (blocks.some((block) => block.type === "tool_result")) last = "result";
    // A notice begins a turn only when it finds the conversation at rest.
    else if (isPrompt ? last !== "message" : line.type === "user" && notices.length > 0 && last === "reply") {
      turn = { startedAt: timeOf(line) ?? turn.startedAt, noticeIds: new Set() };
      last = "message";
    }
    for (const notice of notices) turn.noticeIds.add(notice.agentId);
  };
  readLines(path, {
    markers: ['user"', 'assistant"', "task-notification"],
    wantsEveryLine: () => false,
    add,
    addUnreadable: () => {},
  });
  return turn;
}

/** The subagents that ended in a turn. One in the background ends, with all below it, when its notice arrives. */
export function endedIn(turn: Turn, agents: readonly AgentLog[], runningIds: readonly string[]): AgentLog[] {
  const noticeOf = new Map<string | null, string | undefined>();
  return agents.filter((agent) => {
    const resumedNotice = turn.noticeIds.has(agent.id) ? agent.id : undefined;
    const noticeId = noticeOf.get(agent.parentId) ?? agent.launch.noticeId ?? resumedNotice;
    noticeOf.set(agent.id, noticeId);
    if (agent.role !== "subagent" || runningIds.includes(agent.id)) return false;
    return noticeId ? turn.noticeIds.has(noticeId) : (agent.endedAt ?? 0) >= turn.startedAt;
  });
}
