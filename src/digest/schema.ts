import * as z from "zod/mini";
import { anatomySchema, handBackSchema, toolUseSchema } from "../insight/schema.js";
import { OUTCOMES } from "../model/session.js";
import { cacheMissSchema, spendSchema } from "../spend/schema.js";
import { checkSchema, fitSchema, ladderSchema, policyCheckSchema } from "../verdict/schema.js";

export const time = z.nullable(z.iso.datetime());
export const text = z.nullable(z.string());

/** US dollars by what put the tokens there, largest first. The total is exact; the split is an estimate. */
export const breakdown = z.record(z.string(), z.number());

export const countedSpend = z.object({ count: z.number(), total: spendSchema });

/** Subagents that did not complete, and the requests that a rate limit turned down. */
export const endingsSchema = z.object({
  failed: countedSpend,
  killed: countedSpend,
  running: countedSpend,
  rateLimited: z.number(),
  /** The same requests, by the kind of limit. */
  limitHits: z.optional(z.array(z.object({ kind: z.string(), count: z.number(), lastAt: time }))),
  /** The failed agents, by the error that they died on. It is null where none is logged. */
  failures: z.optional(z.array(z.object({ failure: text, agentIds: z.array(z.string()) }))),
});

const requestSchema = z.extend(spendSchema, {
  time,
  model: z.string(),
  effort: text,
  /** The size of its prompt. */
  contextTokens: z.number(),
  afterCompaction: z.boolean(),
  cacheMiss: z.nullable(cacheMissSchema),
});

/** What `show` and the HTML page add to an agent. */
const detailSchema = z.object({
  file: z.string(),
  launchedVia: z.enum(["call", "skill", "workflow", "unknown"]),
  modelLadder: ladderSchema,
  effortLadder: ladderSchema,
  tools: toolUseSchema,
  /** The agent that likely left the cache that this one started from. */
  warmedBy: text,
  requests: z.array(requestSchema),
});

export const agentSchema = z.object({
  id: z.string(),
  /** The shortest start of the id that tells it from the session's others. */
  shortId: z.string(),
  role: z.enum(["main", "subagent", "helper", "unattributed"]),
  type: text,
  description: text,
  parentId: text,
  workflow: z.optional(z.object({ id: z.string(), name: text, phase: text })),
  outcome: z.optional(z.enum(OUTCOMES)),
  /** The API error that it died on: a status code, a limit's kind or Claude Code's word for it. */
  failure: z.optional(z.string()),
  depth: z.number(),
  version: text,
  startedAt: time,
  durationMs: z.nullable(z.number()),
  models: z.array(z.extend(spendSchema, { id: z.string(), startup: spendSchema, work: spendSchema })),
  efforts: z.array(z.string()),
  total: spendSchema,
  startup: spendSchema,
  work: spendSchema,
  breakdown,
  /** Its first prompt is inherited history: a fork's, or a continued session's. */
  inheritsHistory: z.boolean(),
  fit: z.optional(fitSchema),
  check: z.optional(checkSchema),
  effortCheck: z.optional(checkSchema),
  policyCheck: z.optional(policyCheckSchema),
  anatomy: z.optional(anatomySchema),
  handBack: z.optional(handBackSchema),
  /** Estimated: the points that it took of the five-hour window. Only with readings. */
  windowPoints: z.optional(z.number()),
  windowPointsAreFloor: z.optional(z.boolean()),
  detail: z.optional(detailSchema),
});

/** Agents of one type that were expected on one model, and ran on one: a row of the table. */
export const modelGroupSchema = z.object({
  ...z.pick(agentSchema, { role: true, type: true, fit: true, total: true, startup: true }).shape,
  /** Only within one session. */
  workflow: agentSchema.shape.workflow,
  models: z.array(z.string()),
  count: z.number(),
  /** A stream left out a first request, so `startup` is a floor. */
  lacksStartup: z.optional(z.boolean()),
});

/** Subagents by their model verdict, and those whose effort or expectation was not met. */
export const tallySchema = z.object({
  agents: z.number(),
  match: z.number(),
  overridden: z.number(),
  default: z.number(),
  mismatch: z.number(),
  unknown: z.number(),
  /** Mismatched or overridden. */
  wrongModel: z.number(),
  wrongEffort: z.number(),
  unmetPolicy: z.number(),
  /** Launches with no transcript of their own. They are not among `agents`. */
  unseen: z.number(),
});

export type Agent = z.infer<typeof agentSchema>;
export type AgentDetail = z.infer<typeof detailSchema>;
export type ModelGroup = z.infer<typeof modelGroupSchema>;
export type Endings = z.infer<typeof endingsSchema>;
export type Tally = z.infer<typeof tallySchema>;
