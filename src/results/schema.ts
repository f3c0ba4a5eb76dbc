import * as z from "zod/mini";
import { warningSchema } from "../base/warning-schema.js";
import {
  agentSchema,
  breakdown,
  countedSpend,
  endingsSchema,
  modelGroupSchema,
  tallySchema,
  text,
  time,
} from "../digest/schema.js";
import { windowShareSchema } from "../insight/limits/schema.js";
import { adviceSchema, clientDifferenceSchema, whatIfSchema } from "../insight/schema.js";
import { guardActionSchema } from "../model/guard-schema.js";
import { spendSchema, unloggedSchema } from "../spend/schema.js";
import { findingSchema } from "../verdict/schema.js";
import { SORT_KEYS } from "./ranking.js";

/** Estimated: what placeholder counts leave out. */
const missingOutput = z.optional(z.object({ tokens: z.number(), costUsd: z.number() }));
const pricesSchema = z.object({ asOf: z.iso.date(), isCustom: z.boolean() });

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
  groups: z.array(modelGroupSchema),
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
  windowShare: z.optional(windowShareSchema),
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
  groups: z.array(modelGroupSchema),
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

export type { Agent, AgentDetail, Endings, Tally } from "../digest/schema.js";
export type Report = z.infer<typeof reportSchema>;
export type Session = z.infer<typeof sessionSchema>;
export type AgentGroup = z.infer<typeof groupSchema>;

/** What every command's value says about how far its figures can be trusted. */
export type Basis = Pick<Report, "schemaVersion" | "prices" | "unpricedModels" | "warnings">;
