import * as z from "zod/mini";
import { warningSchema } from "../base/warning-schema.js";
import { metaSchema, workflowSchema } from "../logs/parse/side-files.js";
import { factsSchema, handBackSizeSchema, rareFieldsSchema, storedCount, storedTime } from "../model/facts-schema.js";
import { guardActionSchema } from "../model/guard-schema.js";
import { evidenceSchema } from "./evidence-schema.js";

// Version 1 of a saved session. Users keep these files for good: a field may be added as optional, and none may change.

export const SAVED_VERSION = 1;

const text = z.optional(z.string());

const maybe = z.nullable(z.string());
const [count, time] = [storedCount, storedTime];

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
    z.optional(rareFieldsSchema),
  ])
  .register(z.globalRegistry, {
    description:
      "Message id, index into contexts, time, duration in ms, input, 5m writes, 1h writes, reads, output, " +
      "the reply's characters (null when the output count is final), index into toolLists, rare fields.",
  });

const facts = z.object({
  ...factsSchema.shape,
  contexts: z.array(z.tuple([z.string(), maybe, maybe, maybe, maybe, maybe])).register(z.globalRegistry, {
    description: "Model, model asked for, effort, build, git branch, the session that made the request.",
  }),
  toolLists: z.array(z.array(z.string())),
  requests: z.array(request),
  promptParts: z.array(
    z.tuple([z.enum(["system", "tool", "mcpTool", "instructions", "listing", "task"]), z.string(), count]),
  ),
  lateHandBacks: z.array(handBackSizeSchema),
});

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

export type SavedFacts = z.infer<typeof facts>;
export type SavedSession = z.infer<typeof savedSessionSchema>;
