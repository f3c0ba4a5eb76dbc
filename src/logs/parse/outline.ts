import { fingerprint } from "../../base/hash.js";
import { distinct } from "../../base/lists.js";
import type { FileFacts } from "./facts.js";
import { eventsOf } from "./facts.js";

/** As much of a transcript as it takes to tell whose it is and what it shares with others. It spares unpacking the rest. */
export interface Outline extends Pick<FileFacts, "sessionIds" | "agentIds" | "cwd" | "opensMidway"> {
  /** It is no fork and no turn of a teammate, which have reasons of their own to open midway. */
  isPlain: boolean;
  /** Nothing in it is a transcript's, or a fault. */
  isBlank: boolean;
  /** A key for each message id, and for each event that a copy would repeat. */
  messages: number[];
  /** The sessions that its requests say they were made in. */
  madeIn: string[];
}

/** Small enough for V8 to hold without boxing it. Two ids may share one. */
export function shortKeyOf(text: string): number {
  return Math.floor(fingerprint(text) / 2 ** 22);
}

export function outlineOf(facts: FileFacts): Outline {
  const { sessionIds, agentIds, cwd, opensMidway, isFork, teammateTurn, faults, requests } = facts;
  const eventKeys = eventsOf(facts).map(({ id }) => shortKeyOf(String(id)));
  return {
    sessionIds,
    agentIds,
    cwd,
    opensMidway,
    isPlain: !isFork && !teammateTurn,
    isBlank: sessionIds.length + requests.length === 0 && !faults,
    messages: requests.map((request) => shortKeyOf(request.messageId)).concat(eventKeys),
    madeIn: distinct(requests.map((request) => request.madeIn)),
  };
}
