import * as z from "zod/mini";
import { warningSchema } from "../base/warning-schema.js";
import {
  adviceSchema,
  anatomySchema,
  clientDifferenceSchema,
  handBackSchema,
  toolUseSchema,
  whatIfSchema,
} from "../insight/schema.js";
import { OUTCOMES } from "../model/session.js";
import { cacheMissSchema, spendSchema, unloggedSchema } from "../spend/schema.js";
import { guardActionSchema } from "../store/evidence-schema.js";
import { checkSchema, findingSchema, ladderSchema, policyCheckSchema } from "../verdict/schema.js";
import { SORT_KEYS } from "./ranking.js";

const time = z.nullable(z.iso.datetime());
const text = z.nullable(z.string());

/** US dollars by what put the tokens there, largest first. The total is exact; the split is an estimate. */
const breakdown = z.record(z.string(), z.number());
/** Estimated: what placeholder counts leave out. */
const missingOutput = z.optional(z.object({ tokens: z.number(), costUsd: z.number() }));
const countedSpend = z.object({ count: z.number(), total: spendSchema });

/** Subagents that did not complete, and the requests that a rate limit turned down. */
const endingsSchema = z.object({
  failed: countedSpend,
  killed: countedSpend,
  running: countedSpend,
  rateLimited: z.number(),
});

const pricesSchema = z.object({ asOf: z.iso.date(), isCustom: z.boolean() });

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
  check: z.optional(checkSchema),
  effortCheck: z.optional(checkSchema),
  policyCheck: z.optional(policyCheckSchema),
  anatomy: z.optional(anatomySchema),
  handBack: z.optional(handBackSchema),
  detail: z.optional(detailSchema),
});

/** Agents added up. */
const groupSchema = z.object({
  count: z.number(),
  total: spendSchema,
  startup: spendSchema,
  work: spendSchema,
  /** Of the cost. */
  startupShare: z.number(),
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

const sessionSchema = z.object({
  id: z.string(),
  title: z.optional(z.string()),
  /** Whose it is, as `save --source` labelled it. */
  source: z.optional(z.string()),
  /** Its working folder. */
  project: text,
  version: text,
  startedAt: time,
  durationMs: z.nullable(z.number()),
  total: spendSchema,
  /** Lines or transcripts are missing or unreadable, so the total may be low. */
  lacksLogs: z.boolean(),
  main: groupSchema,
  subagents: groupSchema,
  helpers: groupSchema,
  /** Of a headless run: in its result and in `total`, but in no agent's events. */
  unattributed: z.optional(spendSchema),
  models: z.array(z.extend(spendSchema, { id: z.string(), tokens: z.number(), tokenShare: z.number() })),
  breakdown,
  tally: tallySchema,
  endings: endingsSchema,
  agents: z.array(agentSchema),
  /** Those that `top` left out. */
  otherAgents: z.optional(groupSchema),
  workflows: z.optional(z.array(z.object({ id: z.string(), name: text, agents: z.number(), total: spendSchema }))),
  guardActions: z.array(guardActionSchema),
  findings: z.array(findingSchema),
  unjudged: z.array(findingSchema),
  advice: z.array(adviceSchema),
  missingOutput,
  unlogged: z.optional(unloggedSchema),
  whatIf: z.optional(whatIfSchema),
  clientCostUsd: z.optional(z.number()),
  clientDifference: z.optional(clientDifferenceSchema),
});

export const reportSchema = z.object({
  schemaVersion: z.literal(1),
  kind: z.literal("report"),
  prices: pricesSchema,
  total: spendSchema,
  main: groupSchema,
  subagents: groupSchema,
  breakdown,
  tally: tallySchema,
  endings: endingsSchema,
  /** Over all the sessions together. */
  advice: z.array(adviceSchema),
  missingOutput,
  unlogged: z.optional(unloggedSchema),
  sort: z.optional(z.enum(SORT_KEYS)),
  /** Those that `top` left out. */
  otherSessions: z.optional(countedSpend),
  unpricedModels: z.array(z.string()),
  sessions: z.array(sessionSchema),
  warnings: z.array(warningSchema),
});

export type Report = z.infer<typeof reportSchema>;
export type Session = z.infer<typeof sessionSchema>;
export type Agent = z.infer<typeof agentSchema>;
export type AgentDetail = z.infer<typeof detailSchema>;
export type AgentGroup = z.infer<typeof groupSchema>;
export type Endings = z.infer<typeof endingsSchema>;
export type Tally = z.infer<typeof tallySchema>;

/** What every command's value says about how far its figures can be trusted. */
export type Basis = Pick<Report, "schemaVersion" | "prices" | "unpricedModels" | "warnings">;
