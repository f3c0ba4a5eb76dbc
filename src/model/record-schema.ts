import * as z from "zod/mini";
import { seenLaunchSchema } from "./facts-schema.js";
import { guardActionSchema } from "./verdict-schema.js";

const text = z.optional(z.string());
const flag = z.optional(z.boolean());
const count = z.int().check(z.gte(0));
/** A smaller number is in seconds. */
const milliseconds = z.number().check(z.gte(1e11));
const limits = z.array(z.object({ kind: z.string(), percent: z.number(), resetsAt: z.nullable(milliseconds) }));

/** `id` is unique in the session, so that two copies of a record can be joined. */
const header = { version: z.literal(1), id: z.string(), time: milliseconds };

/** A process has begun to record the session. */
const startLine = z.object({
  ...header,
  kind: z.literal("start"),
  cwd: z.string(),
  build: z.string(),
  /** The folder in which Claude Code keeps the transcript, if it keeps one. */
  logFolder: z.string(),
});

const agentLine = z.object({
  ...header,
  kind: z.literal("agent"),
  agentId: z.string(),
  type: z.string(),
  /** Claude Code's word for where the type is defined, such as `built-in` or `flagSettings`. */
  source: text,
  /** Absent under the main conversation. */
  parentId: text,
  parentModel: text,
  /** The forked skill that it runs. */
  skill: text,
  /** Absent when the launch was not seen, as for a forked skill. `correctedTo` is the guard's model. */
  launch: z.optional(z.extend(seenLaunchSchema, { correctedTo: text })),
});

/** One reply. `time` is when it was asked for. */
const requestLine = z.object({
  ...header,
  kind: z.literal("request"),
  /** Absent for the main conversation. */
  agentId: text,
  endTime: milliseconds,
  /** The model that answered. For a compaction, where Claude Code does not say, the conversation's model. */
  model: z.string(),
  requestedModel: text,
  /** The model that it would have gone to, had the guard not moved it. */
  movedFrom: text,
  effort: text,
  tokens: z.object({ input: count, cacheWrite5m: count, cacheWrite1h: count, cacheRead: count, output: count }),
  /** The build did not say how long the cache writes last, so all stand as five minutes. */
  lacksLifetimes: flag,
  /** It broke off, so its output count is a floor. */
  isCutShort: flag,
  isCompaction: flag,
  /** The name of each tool that it called. */
  tools: z.optional(z.array(z.string())),
  /** A subscription's windows after it. */
  limits: z.optional(limits),
  /** Claude Code's own total for the session after it. */
  clientCostUsd: z.optional(z.number()),
});

const endLine = z.object({
  ...header,
  kind: z.literal("end"),
  agentId: z.string(),
  outcome: z.enum(["completed", "failed", "killed"]),
});

const actionLine = z.object({ ...header, kind: z.literal("action"), ...guardActionSchema.shape });

/** A subscription's windows, as the status line was told them. */
const readingLine = z.object({ ...header, kind: z.literal("reading"), limits, logFolder: z.string() });

/** A line of what the plugin's module and the status line record. It is a stored format. */
export const recordLineSchema = z.discriminatedUnion("kind", [
  startLine,
  agentLine,
  requestLine,
  endLine,
  actionLine,
  readingLine,
]);

export type RecordLine = z.infer<typeof recordLineSchema>;
export type AgentLine = z.infer<typeof agentLine>;
export type RequestLine = z.infer<typeof requestLine>;
export type ReadingLine = z.infer<typeof readingLine>;
export type StartLine = z.infer<typeof startLine>;
