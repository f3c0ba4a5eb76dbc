import { fingerprint } from "../../base/hash.js";
import { distinct, flatMap } from "../../base/lists.js";
import { DAY_MS } from "../../base/time.js";
import type { Call } from "../../model/facts-schema.js";
import { eventsOf } from "../parse/facts.js";
import { messageKeyOf } from "../parse/peek.js";
import { helperTypeById } from "./ownership.js";
import type { SessionPart, Transcript } from "./transcript.js";

/** A call's line can be written after its agent's first. */
export const CALL_LAG_MS = 60_000;
/** A workflow can start an agent long after its call. No call is looked for further back than this. */
export const LONGEST_WAIT_MS = 7 * DAY_MS;
/** Shorter ids recur by chance. */
const SHORTEST_UNIQUE_ID = 12;

/** The key of an agent, a call or a workflow run, and when it was first seen. */
export interface Mention {
  key: number;
  time: number;
}

/** What ties a part of a session to others. Small, so that it can be kept while the part itself is let go. */
export interface Ties {
  id: string;
  folder: string;
  cwd?: string;
  startedAt?: number;
  /** Its main conversation may be a copy of another's later part. */
  opensMidway?: boolean;
  /** The other sessions that its requests say they were made in. */
  origins: string[];
  messages: number[];
  /** What it launched or holds, and what it holds with no call. */
  offers: Mention[];
  seeks: Mention[];
}

/** What a call launched, or the call itself while no result says so. */
export function nameOfCall({ id, agentId, workflowRunId }: Call): string {
  return workflowRunId ?? agentId ?? id;
}

/** It has no meta file of its own, and so may go on from a transcript under another session. */
export function mayContinue({ agentId, meta, path, facts }: Transcript): boolean {
  const isPlain = !facts.isFork && !facts.teammateTurn && !helperTypeById(agentId);
  return agentId !== "main" && !meta && isPlain && path.includes("subagents");
}

/** The names under which the call that launched an agent would know it. */
export function namesOfAgent({ agentId, workflowRunId, meta, facts }: Transcript): string[] {
  if (agentId === "main" || helperTypeById(agentId)) return [];
  const isTelling = agentId.length >= SHORTEST_UNIQUE_ID || facts.opensMidway;
  return workflowRunId ? [workflowRunId] : distinct([meta?.toolUseId, isTelling ? agentId : undefined]);
}

function messageKeysOf({ facts }: Transcript): number[] {
  const { requests } = facts;
  const keys = requests.map(messageKeyOf).concat(eventsOf(facts).map(({ id }) => id));
  // A copy can have lost its request id, or gained one.
  const withoutId = requests.filter(({ lineIds }) => lineIds).map(({ messageId }) => messageId);
  return new Set(withoutId).size === withoutId.length ? keys.concat(withoutId.map(fingerprint)) : keys;
}

export function tiesOf({ id, folder, transcripts, workflows }: SessionPart): Ties {
  const main = transcripts.find(({ agentId }) => agentId === "main");
  const { cwd, startedAt } = (main ?? transcripts[0])?.facts ?? {};
  const requests = flatMap(transcripts, ({ facts }) => facts.requests);
  const calls = flatMap(requests, ({ calls = [], time = 0 }) => calls.map((call) => ({ call, time })));
  const launched = new Set(flatMap(calls, ({ call }) => [call.id, nameOfCall(call)]));
  const offers = new Map(calls.map(({ call, time }) => [nameOfCall(call), time - CALL_LAG_MS]));
  const seeks = new Map<string, number>();

  for (const transcript of transcripts) {
    const { agentId, workflowRunId, meta, facts } = transcript;
    const time = facts.startedAt ?? 0;
    const names = namesOfAgent(transcript);
    if (agentId !== "main" && !offers.has(agentId)) offers.set(agentId, time);
    if (launched.has(agentId) || names.some((name) => launched.has(name))) continue;
    // A skill's or a teammate's call names no agent until it is answered, so a plain start says nothing.
    const isOlder = time < (main?.facts.requests[0]?.time ?? Number.POSITIVE_INFINITY);
    if (workflowRunId || meta?.toolUseId || facts.opensMidway || isOlder)
      for (const name of names) seeks.set(name, time);
    if (mayContinue(transcript)) seeks.set(agentId, time);
  }
  for (const { runId } of workflows) {
    if (runId && !launched.has(runId) && !seeks.has(runId)) seeks.set(runId, Number.MAX_SAFE_INTEGER);
  }

  const mentions = (times: Map<string, number>): Mention[] =>
    Array.from(times, ([name, time]) => ({ key: fingerprint(name), time }));
  return {
    id,
    folder,
    cwd,
    startedAt,
    opensMidway: (main && opensMidway(main)) || undefined,
    origins: distinct(requests.map(({ madeIn }) => madeIn)).filter((origin) => origin !== id),
    messages: distinct(flatMap(transcripts, messageKeysOf)),
    offers: mentions(offers),
    seeks: mentions(seeks),
  };
}

function opensMidway({ facts }: Transcript): boolean {
  const [firstEvent] = facts.unlogged ?? [];
  const opensCompacted = firstEvent?.kind === "compaction" && firstEvent.requestsBefore === 0;
  return Boolean(facts.opensMidway || facts.isBackground) || opensCompacted;
}
