import * as z from "zod/mini";
import { OUTCOMES } from "./session.js";
import { guardActionSchema } from "./verdict-schema.js";

// What is known of one transcript. Saved sessions hold these shapes for good: a field may be added as optional, and none may change.

const text = z.optional(z.string());
const flag = z.optional(z.boolean());
export const storedCount = z.number().check(z.gte(0));
export const storedTime = z.number().check(z.gte(-8.64e15), z.lte(8.64e15));
const [count, time] = [storedCount, storedTime];
const tokens = z.object({ input: count, cacheWrite5m: count, cacheWrite1h: count, cacheRead: count, output: count });

/** The length of the answer that an agent gave its parent. */
export const handBackSizeSchema = z.object({ agentId: text, callId: text, chars: count });

/** A tool call that can launch agents, joined with its result. */
const call = z.object({
  id: z.string(),
  tool: z.enum(["agent", "skill", "workflow"]),
  type: text,
  description: text,
  name: text,
  model: text,
  effort: text,
  promptHash: text,
  /** The model on its own line. Behind a gateway with one id for all replies, that line can join an earlier request. */
  callerModel: text,
  inPlanMode: flag,
  agentId: text,
  workflowRunId: text,
  /** For work in the background: the id that the notice of its end will carry. */
  noticeId: text,
  resolvedModel: text,
  /** The result's counts for the agent's last request. */
  lastUsage: z.optional(tokens),
  /** The result says that something ran. */
  launched: flag,
  /** The result is the agent's own answer. */
  hasReturned: flag,
  failed: flag,
  wasInterrupted: flag,
});

/** What besides the token counts can move a request's price. */
const billing = z.object({
  speed: text,
  geo: text,
  tier: text,
  webSearches: z.optional(count),
  iterations: z.optional(z.array(z.object({ type: z.string(), model: text, tokens }))),
});

/** Why the API says that its cache missed. */
export const LOGGED_MISSES = ["tools-changed", "system-changed", "messages-changed", "model-change"] as const;

/** The fields that few requests have. */
export const rareFieldsSchema = z.object({
  billing: z.optional(billing),
  calls: z.optional(z.array(call)),
  /** Set when no line had a request id: the message id alone then proves nothing, and copies go by these. */
  lineIds: z.optional(z.array(z.string())),
  /** It stands before the first message of a fork, so it is the parent's. */
  inherited: flag,
  /** No line had token counts. */
  lacksUsage: flag,
  /** It lies between a call of an inline skill and the next prompt, where the skill may have chosen the model. */
  inSkillTurn: flag,
  /** The skill that it was made under, and that skill's model where Claude Code logged one and asked for another. */
  skill: text,
  unappliedModel: text,
  /** Claude Code sent it because the model had declined. */
  afterRefusal: flag,
  /** The API itself went on with another model, after one had declined. */
  fellBack: flag,
  loggedMiss: z.optional(z.enum(LOGGED_MISSES)),
  afterCompaction: flag,
  /** The answers that first entered the prompt with this request. */
  handBacks: z.optional(z.array(handBackSizeSchema)),
  /** The length of what each of its tool calls returned, where they were of several tools. Null where it is not known. */
  resultChars: z.optional(z.array(z.nullable(count))),
  /** A stream left the reply out. This is what other events say of it, and its model is the likely one. */
  isStandIn: flag,
  /**
   * It is no one reply, but all the tokens of a model that a headless run's result holds beyond its events. It `settles` so
   * many placeholders, and `mainOutput` of its output is the main conversation's.
   */
  remainder: z.optional(z.object({ settles: count, mainOutput: count })),
});

/** Work that is billed and leaves no usage in any log. Its `id` is the same in every copy of the transcript. */
const unlogged = z.object({
  id: z.number(),
  kind: z.enum(["compaction", "web-search"]),
  /** One compaction, or the searches of one call. */
  count,
  /** What a compaction read. */
  promptTokens: z.optional(count),
  time: z.optional(time),
  /** Its line names another session as its origin. */
  isCopy: flag,
  /** How many of the file's requests stand above it. */
  requestsBefore: count,
  summaryChars: z.optional(count),
});

/** What a headless run's results say that it was billed. */
const bill = z.object({
  /** Two files that share one hold the same run. */
  resultIds: z.array(z.number()),
  /** By the model that was asked for. */
  totals: z.array(z.object({ model: z.string(), tokens })),
  /** Its build goes on counting when a session is resumed, and does not say from where. */
  mayHoldEarlier: flag,
  /** Only the result was printed. */
  lacksEvents: flag,
});

/** `model` is what the launch named. */
export const seenLaunchSchema = z.object({
  callId: text,
  description: text,
  workflowRunId: text,
  isFork: flag,
  model: text,
});

/** What the plugin's module saw of an agent, beside its requests. */
const recorded = z.object({
  /** Absent for the main conversation and for Claude Code's own helpers. */
  type: text,
  /** Its definition is Claude Code's own, or came from a flag that no file shows. */
  isBuiltIn: flag,
  isFromFlag: flag,
  parentId: text,
  parentModel: text,
  skill: text,
  /** Absent when the launch was not seen. */
  launch: z.optional(seenLaunchSchema),
  /** Where the guard sent it from its first request on, and when it began or ceased to do so in mid-run. */
  movedTo: text,
  moveChangedAt: z.optional(time),
  /** The build did not say how long its cache writes last. */
  lacksLifetimes: flag,
  /** The whole session's, with the main conversation. */
  guardActions: z.optional(z.array(guardActionSchema)),
});

/** A change in what a session loads: it moved to another folder, or it listed agent definitions. */
const stage = z.object({
  /** A move's line has no time, so it takes that of the next prompt or request. */
  time: z.optional(time),
  cwd: text,
  /** The types that were listed, and the hash of each one's description. */
  types: z.optional(z.array(z.string())),
  hashes: z.optional(z.array(count)),
});

/** The announcement that work in the background has ended. */
const notice = z.object({ id: z.string(), outcome: z.enum(OUTCOMES), time: z.optional(time) });

/** A hook's version of a launch. It replaces the whole input, so what it leaves out is unset. */
const rewrite = z.object({ callId: z.string(), type: text, model: text, effort: text, byGuard: flag });

/** Claude Code's own account of a session. It `isStale` when requests were logged after it. */
const clientTotal = z.object({ costUsd: count, promptTokens: count, isStale: z.boolean() });

const fault = z.object({
  kind: z.enum(["unreadable-lines", "no-usage", "bad-counts", "bad-timestamps"]),
  count,
  build: text,
});

/** All but the requests, and the lengths of texts. */
export const factsSchema = z.object({
  /** The ids on its lines, in order of appearance. A main conversation has no agent id. */
  sessionIds: z.array(z.string()),
  agentIds: z.array(z.string()),
  cwd: text,
  addedFolders: z.optional(z.array(z.string())),
  /** Of a main conversation, in order. */
  stages: z.optional(z.array(stage)),
  /** The forked skill whose text is its task. */
  skill: text,
  version: text,
  startedAt: z.optional(time),
  firstMessageHash: text,
  /** The type that its replies name. */
  agentType: text,
  /** Its replies would say which skill they were made under. */
  logsSkills: flag,
  /** It is made of the lines in which its parent's transcript repeats it. */
  isEcho: flag,
  isWarmUp: flag,
  isFork: flag,
  /** Its session was sent to the background, which copies it with no mark of its origin. */
  isBackground: flag,
  /** It holds replies of subagents, as a main file of 1.0 does. */
  hasSidechains: flag,
  /** Its first line follows on from another file. */
  opensMidway: flag,
  /** For a teammate's turn, as numbers: the line that it answers, and its own lines. */
  teammateTurn: z.optional(z.object({ follows: z.optional(z.number()), lines: z.array(z.number()) })),
  customTitle: text,
  generatedTitle: text,
  notices: z.optional(z.array(notice)),
  rewrites: z.optional(z.array(rewrite)),
  rateLimits: z.optional(z.array(z.object({ id: z.number(), time, kind: text, resetsAt: z.nullish(time) }))),
  limitReadings: z.optional(z.array(z.object({ time, kind: z.string(), percent: count, resetsAt: z.nullable(time) }))),
  unlogged: z.optional(z.array(unlogged)),
  /** What came after its last request: an API error, or a hook that ended it. */
  cutShortBy: z.optional(z.enum(["error", "hook"])),
  lastError: z.optional(z.object({ reason: z.string(), time: z.optional(time) })),
  clientTotal: z.optional(clientTotal),
  /** It comes from what a headless run printed, which says less than a log does. */
  isPrinted: flag,
  /** It comes from the plugin's record. Once the session is joined, a log has this from its record too. */
  recorded: z.optional(recorded),
  /** Its requests are the remainders of this bill. */
  bill: z.optional(bill),
  faults: z.optional(z.array(fault)),
});

export type Tokens = z.infer<typeof tokens>;
export type HandBackSize = z.infer<typeof handBackSizeSchema>;
export type Call = z.infer<typeof call>;
export type Billing = z.infer<typeof billing>;
export type Iteration = NonNullable<Billing["iterations"]>[number];
export type RareFields = z.infer<typeof rareFieldsSchema>;
export type UnloggedFact = z.infer<typeof unlogged>;
export type Bill = z.infer<typeof bill>;
export type Recorded = z.infer<typeof recorded>;
export type Stage = z.infer<typeof stage>;
export type Notice = z.infer<typeof notice>;
export type Rewrite = z.infer<typeof rewrite>;
export type ClientTotal = z.infer<typeof clientTotal>;
export type StoredFacts = z.infer<typeof factsSchema>;
