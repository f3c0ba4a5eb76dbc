import * as z from "zod/mini";
import { warningSchema } from "../base/warning-schema.js";
import { metaSchema, workflowSchema } from "../logs/parse/side-files.js";
import { guardActionSchema } from "../model/guard-schema.js";
import { OUTCOMES } from "../model/session.js";
import { evidenceSchema } from "./evidence-schema.js";
import type { SavedFacts } from "./saved-facts.js";

// Version 1 of a saved session. Users keep these files for good: a field may be added as optional, and none may change.

export const SAVED_VERSION = 1;

const text = z.optional(z.string());
const flag = z.optional(z.boolean());
const maybe = z.nullable(z.string());
const count = z.number().check(z.gte(0));
const time = z.number().check(z.gte(-8.64e15), z.lte(8.64e15));
const tokens = z.object({ input: count, cacheWrite5m: count, cacheWrite1h: count, cacheRead: count, output: count });
const handBack = z.object({ agentId: text, callId: text, chars: count });

const call = z.object({
  id: z.string(),
  tool: z.enum(["agent", "skill", "workflow"]),
  type: text,
  description: text,
  name: text,
  model: text,
  effort: text,
  promptHash: text,
  callerModel: text,
  inPlanMode: flag,
  agentId: text,
  workflowRunId: text,
  noticeId: text,
  resolvedModel: text,
  lastUsage: z.optional(tokens),
  launched: flag,
  hasReturned: flag,
  failed: flag,
  wasInterrupted: flag,
});

const rareFields = z.object({
  billing: z.optional(
    z.object({
      speed: text,
      geo: text,
      tier: text,
      webSearches: z.optional(count),
      iterations: z.optional(z.array(z.object({ type: z.string(), model: text, tokens }))),
    }),
  ),
  calls: z.optional(z.array(call)),
  lineIds: z.optional(z.array(z.string())),
  inherited: flag,
  lacksUsage: flag,
  inSkillTurn: flag,
  afterCompaction: flag,
  handBacks: z.optional(z.array(handBack)),
  resultChars: z.optional(z.array(z.nullable(count))),
  isStandIn: flag,
  remainder: z.optional(z.object({ settles: count, mainOutput: count })),
});

const request = z
  .tuple([
    z.string(),
    count,
    z.nullable(time),
    z.nullable(z.number()),
    count,
    count,
    count,
    count,
    count,
    z.nullable(count),
    count,
    z.optional(rareFields),
  ])
  .register(z.globalRegistry, {
    description:
      "Message id, index into contexts, time, duration in ms, input, 5m writes, 1h writes, reads, output, " +
      "the reply's characters (null when the output count is final), index into toolLists, rare fields.",
  });

const unlogged = z.object({
  id: z.number(),
  kind: z.enum(["compaction", "web-search"]),
  count,
  promptTokens: z.optional(count),
  time: z.optional(time),
  isCopy: flag,
  requestsBefore: count,
  summaryChars: z.optional(count),
});

const bill = z.object({
  resultIds: z.array(z.number()),
  totals: z.array(z.object({ model: z.string(), tokens })),
  mayHoldEarlier: flag,
  lacksEvents: flag,
});

const recorded = z.object({
  type: text,
  isBuiltIn: flag,
  isFromFlag: flag,
  parentId: text,
  parentModel: text,
  skill: text,
  launch: z.optional(z.object({ callId: text, description: text, workflowRunId: text, isFork: flag, model: text })),
  movedTo: text,
  moveChangedAt: z.optional(time),
  lacksLifetimes: flag,
  guardActions: z.optional(z.array(guardActionSchema)),
});

const facts = z.object({
  sessionIds: z.array(z.string()),
  agentIds: z.array(z.string()),
  cwd: text,
  addedFolders: z.optional(z.array(z.string())),
  stages: z.optional(
    z.array(
      z.object({
        time: z.optional(time),
        cwd: text,
        types: z.optional(z.array(z.string())),
        hashes: z.optional(z.array(count)),
      }),
    ),
  ),
  skill: text,
  version: text,
  startedAt: z.optional(time),
  firstMessageHash: text,
  isWarmUp: flag,
  isFork: flag,
  isBackground: flag,
  hasSidechains: flag,
  opensMidway: flag,
  teammateTurn: z.optional(z.object({ follows: z.optional(z.number()), lines: z.array(z.number()) })),
  customTitle: text,
  generatedTitle: text,
  notices: z.optional(z.array(z.object({ id: z.string(), outcome: z.enum(OUTCOMES), time: z.optional(time) }))),
  rewrites: z.optional(z.array(z.object({ callId: z.string(), type: text, model: text, effort: text, byGuard: flag }))),
  rateLimits: z.optional(z.array(z.object({ id: z.number(), time, kind: text, resetsAt: z.nullish(time) }))),
  limitReadings: z.optional(z.array(z.object({ time, kind: z.string(), percent: count, resetsAt: z.nullable(time) }))),
  unlogged: z.optional(z.array(unlogged)),
  cutShortBy: z.optional(z.enum(["error", "hook"])),
  lastError: z.optional(z.object({ reason: z.string(), time: z.optional(time) })),
  clientTotal: z.optional(z.object({ costUsd: count, promptTokens: count, isStale: z.boolean() })),
  isPrinted: flag,
  recorded: z.optional(recorded),
  bill: z.optional(bill),
  faults: z.optional(
    z.array(
      z.object({ kind: z.enum(["unreadable-lines", "no-usage", "bad-counts", "bad-timestamps"]), count, build: text }),
    ),
  ),
  contexts: z.array(z.tuple([z.string(), maybe, maybe, maybe, maybe, maybe])).register(z.globalRegistry, {
    description: "Model, model asked for, effort, build, git branch, the session that made the request.",
  }),
  toolLists: z.array(z.array(z.string())),
  requests: z.array(request),
  promptParts: z.array(
    z.tuple([z.enum(["system", "tool", "mcpTool", "instructions", "listing", "task"]), z.string(), count]),
  ),
  lateHandBacks: z.array(handBack),
}) satisfies z.ZodMiniType<SavedFacts>;

const verdict = z.object({ verdict: z.string(), expected: maybe, source: maybe, cause: maybe });

export const savedSessionSchema = z.object({
  format: z.literal("subcost-session"),
  version: z.literal(SAVED_VERSION),
  id: z.string(),
  source: text,
  /** Absent when it is redacted. */
  logFolder: text,
  transcripts: z.array(
    z.object({
      path: z.string(),
      sessionId: z.string(),
      agentId: z.string(),
      workflowRunId: text,
      meta: z.optional(metaSchema),
      warnings: z.array(warningSchema),
      facts,
    }),
  ),
  workflows: z.array(workflowSchema),
  verdicts: z.array(z.object({ agentId: z.string(), model: verdict, effort: verdict, evidence: count })),
  evidence: z.array(evidenceSchema),
  guardActions: z.array(guardActionSchema),
  /** One more than that of any file that it took the place of. Absent for 0. */
  revision: z.optional(count),
});

export type SavedSession = z.infer<typeof savedSessionSchema>;
