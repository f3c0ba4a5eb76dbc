import * as z from "zod/mini";
import {
  adviceSchema,
  anatomySchema,
  clientDifferenceSchema,
  handBackSchema,
  toolUseSchema,
  whatIfSchema,
} from "./advice-schema.js";
import { LOGGED_MISSES } from "./facts-schema.js";
import { SORT_KEYS } from "./ranking.js";
import { OUTCOMES } from "./session.js";
import {
  checkSchema,
  findingSchema,
  fitSchema,
  guardActionSchema,
  ladderSchema,
  policyCheckSchema,
  warningSchema,
} from "./verdict-schema.js";

const spendSchema = z.object({
  requests: z.number(),
  input: z.number(),
  cacheWrite5m: z.number(),
  cacheWrite1h: z.number(),
  cacheRead: z.number(),
  output: z.number(),
  /** The list price of what could be priced, unrounded. */
  costUsd: z.number(),
  costByKind: z.object({
    input: z.number(),
    cacheWrite: z.number(),
    cacheRead: z.number(),
    output: z.number(),
    webSearch: z.number(),
  }),
  /** Requests whose output count is only a floor. */
  placeholderOutputs: z.number(),
  /** Placeholders whose true output is in this sum all the same, as unattributed spend. */
  settledOutputs: z.number(),
  /** Estimated from the length of the replies: the output that the placeholders leave out, and its price. */
  missingOutputTokens: z.number(),
  missingOutputUsd: z.number(),
  /** Requests on a model with no known price. */
  unpricedRequests: z.number(),
  /** Lines, transcripts or folders that are missing or unreadable, and may hold more. */
  missingLogs: z.number(),
  /** Requests of which only a proxy's guess at the prompt was logged: their cost may be too high or too low. */
  estimatedPrompts: z.number(),
  /** Requests on another vendor's model, at that vendor's list price. */
  estimatedPrices: z.number(),
});

export type Spend = z.infer<typeof spendSchema>;

/** Billed, but in no usage, and so not in the total. */
const unloggedSchema = z.object({
  compactions: z.number(),
  webSearches: z.number(),
  retracted: z.number(),
  estimatedUsd: z.number(),
});

export type UnloggedSpend = z.infer<typeof unloggedSchema>;

const cacheMissSchema = z.object({
  cause: z.enum(["compaction", "effort-change", "idle", "unknown", ...LOGGED_MISSES]),
  /** Written again, where they could have been read. */
  tokens: z.number(),
  /** Estimated. */
  costUsd: z.number(),
  gapMs: z.nullable(z.number()),
  /** For `idle`: the cache expired while a reply was being written, and not in a break. */
  afterLongReply: z.optional(z.boolean()),
});

export type CacheMiss = z.infer<typeof cacheMissSchema>;

/** Estimated: what was taken of a subscription's five-hour windows. A point is 1% of one. */
const takenSchema = z.object({
  points: z.number(),
  /** Over a tenth of the cost came before a window's first reading or after its last, and so has no points. */
  isFloor: z.boolean(),
});

const windowShareSchema = z.extend(takenSchema, {
  subagentPoints: z.number(),
  /** How many windows it ran in. */
  windows: z.number(),
  /** The highest reading of the last of them. */
  usedPercent: z.number(),
});

export type WindowShare = z.infer<typeof windowShareSchema>;
export type Taken = z.infer<typeof takenSchema>;

export const time = z.nullable(z.iso.datetime());
export const text = z.nullable(z.string());

/** US dollars by what put the tokens there, largest first. The total is exact; the split is an estimate. */
export const breakdown = z.record(z.string(), z.number());

const countedSpend = z.object({ count: z.number(), total: spendSchema });

/** Subagents that did not complete, and the requests that a rate limit turned down. */
const endingsSchema = z.object({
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

const agentSchema = z.object({
  id: z.string(),
  /** The shortest start of the id that tells it from the session's others. */
  shortId: z.string(),
  role: z.enum(["main", "subagent", "helper", "unattributed"]),
  type: text,
  description: text,
  parentId: text,
  workflow: z.optional(z.object({ id: z.string(), name: text, phase: text })),
  outcome: z.optional(z.enum(OUTCOMES)),
  /** The API error that it died on: a limit's kind, Claude Code's word for it, or else a status code. */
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
const modelGroupSchema = z.object({
  ...z.pick(agentSchema, { role: true, type: true, fit: true, total: true, startup: true }).shape,
  /** Only within one session. */
  workflow: agentSchema.shape.workflow,
  models: z.array(z.string()),
  count: z.number(),
  /** A stream left out a first request, so `startup` is a floor. */
  lacksStartup: z.optional(z.boolean()),
});

/** Subagents by their model verdict, and those whose effort or expectation was not met. */
const tallySchema = z.object({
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

/** Estimated: what placeholder counts leave out. */
const missingOutput = z.optional(z.object({ tokens: z.number(), costUsd: z.number() }));
const pricesSchema = z.object({
  asOf: z.iso.date(),
  isCustom: z.boolean(),
  /** An organisation's `modelPricing` applies. */
  isManaged: z.optional(z.boolean()),
  /** Other vendors' models, whose list prices come from `@pydantic/genai-prices`. */
  estimatedModels: z.optional(z.array(z.string())),
});

/** Agents added up. */
const groupSchema = z.object({
  count: z.number(),
  total: spendSchema,
  startup: spendSchema,
  work: spendSchema,
  /** Of the cost. */
  startupShare: z.number(),
  /** A stream left out a first request, so `startup` is a floor and its share says nothing. */
  lacksStartup: z.optional(z.boolean()),
});

/** Of one session, or of several together. */
const figures = {
  total: spendSchema,
  main: groupSchema,
  subagents: groupSchema,
  breakdown,
  groups: z.array(modelGroupSchema),
  tally: tallySchema,
  endings: endingsSchema,
  advice: z.array(adviceSchema),
  missingOutput,
  unlogged: z.optional(unloggedSchema),
};

const sessionSchema = z.object({
  id: z.string(),
  title: z.optional(z.string()),
  /** Whose it is, as `save --source` labelled it. */
  source: z.optional(z.string()),
  /** The workflows that were named as targets. Every figure is then of their agents alone. */
  onlyWorkflows: z.optional(z.array(z.string())),
  /** Its working folder. */
  project: text,
  version: text,
  startedAt: time,
  durationMs: z.nullable(z.number()),
  ...figures,
  /** Lines or transcripts are missing or unreadable, so the total may be low. */
  lacksLogs: z.boolean(),
  helpers: groupSchema,
  /** Of a headless run: in its result and in `total`, but in no agent's events. */
  unattributed: z.optional(spendSchema),
  models: z.array(z.extend(spendSchema, { id: z.string(), tokens: z.number(), tokenShare: z.number() })),
  agents: z.array(agentSchema),
  /** Those that `top` left out. */
  otherAgents: z.optional(groupSchema),
  workflows: z.optional(z.array(z.object({ id: z.string(), name: text, agents: z.number(), total: spendSchema }))),
  guardActions: z.array(guardActionSchema),
  findings: z.array(findingSchema),
  unjudged: z.array(findingSchema),
  whatIf: z.optional(whatIfSchema),
  windowShare: z.optional(windowShareSchema),
  clientCostUsd: z.optional(z.number()),
  clientDifference: z.optional(clientDifferenceSchema),
});

export const reportSchema = z.object({
  schemaVersion: z.literal(1),
  kind: z.literal("report"),
  prices: pricesSchema,
  ...figures,
  sort: z.optional(z.enum(SORT_KEYS)),
  /** Those that `top` left out. */
  otherSessions: z.optional(countedSpend),
  unpricedModels: z.array(z.string()),
  sessions: z.array(sessionSchema),
  warnings: z.array(warningSchema),
});

export type Report = z.infer<typeof reportSchema>;
export type Session = z.infer<typeof sessionSchema>;
export type AgentGroup = z.infer<typeof groupSchema>;

/** What every command's value says about how far its figures can be trusted. */
export type Basis = Pick<Report, "schemaVersion" | "prices" | "unpricedModels" | "warnings">;
