import * as z from "zod/mini";
import { entryOf } from "../../base/lists.js";
import { evidenceSchema, managedPricesSchema } from "../../model/evidence-schema.js";
import {
  factsSchema,
  handBackSizeSchema,
  rareFieldsSchema,
  storedCount,
  storedTime,
} from "../../model/facts-schema.js";
import { NO_SIZES, newRequest, type Request } from "../../model/request.js";
import type { PartKind } from "../../model/session.js";
import { guardActionSchema, warningSchema } from "../../model/verdict-schema.js";
import type { FileFacts } from "../../reader/facts.js";
import { metaSchema, workflowSchema } from "../../reader/read-logs.js";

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
  modelPricing: z.optional(managedPricesSchema),
  /** One more than that of any file that it took the place of. Absent for 0. */
  revision: z.optional(count),
});

export type SavedFacts = z.infer<typeof facts>;
export type SavedSession = z.infer<typeof savedSessionSchema>;

/** What neighbouring requests mostly share. */
type Context = SavedFacts["contexts"][number];
type SavedRequest = SavedFacts["requests"][number];

/** Numbers the distinct lists that it is given. Neighbours mostly give the same one. */
function numbering<List extends readonly (string | null)[]>(lists: List[]): (list: List) => number {
  const numbers = new Map<string, number>();
  let latest = 0;
  return (list) => {
    const known = lists[latest];
    if (known?.length === list.length && known.every((item, index) => item === list[index])) return latest;
    latest = entryOf(numbers, JSON.stringify(list), () => lists.push(list) - 1);
    return latest;
  };
}

/** Facts as a saved session and a cursor hold them. */
export function packFacts({ requests, sizes, ...others }: FileFacts): SavedFacts {
  const contexts: Context[] = [];
  const toolLists: string[][] = [];
  const [contextNumber, toolsNumber] = [numbering(contexts), numbering<readonly string[]>(toolLists)];
  const rows = requests.map((request): SavedRequest => {
    const { messageId, model, tokens, final, time, endTime, tools, sizes, finishedAt: _, ...rest } = request;
    const { requestedModel = null, effort = null, version = null, gitBranch = null, madeIn = null, ...flags } = rest;
    const handBacks = sizes.handBacks.length > 0 ? [...sizes.handBacks] : undefined;
    const rare = { ...flags, handBacks, resultChars: sizes.resultChars };
    const row: SavedRequest = [
      messageId,
      contextNumber([model, requestedModel, effort, version, gitBranch, madeIn]),
      time ?? null,
      endTime === undefined ? null : endTime - (time ?? 0),
      tokens.input,
      tokens.cacheWrite5m,
      tokens.cacheWrite1h,
      tokens.cacheRead,
      tokens.output,
      final ? null : sizes.replyChars,
      toolsNumber(tools),
    ];
    if (Object.values(rare).some(Boolean)) row.push(rare);
    return row;
  });
  const promptParts = sizes.promptParts.map(({ kind, name, chars }): [PartKind, string, number] => [kind, name, chars]);
  return { ...others, contexts, toolLists, promptParts, lateHandBacks: sizes.lateHandBacks, requests: rows };
}

export function unpackFacts(packed: SavedFacts): FileFacts {
  const { contexts: _, toolLists: __, requests, promptParts, lateHandBacks, ...others } = packed;
  const sizes = { promptParts: promptParts.map(([kind, name, chars]) => ({ kind, name, chars })), lateHandBacks };
  return { ...others, requests: requests.map((request) => unpackRequest(request, packed)), sizes };
}

// By index: destructuring an array is slow until V8 has optimised it.
function unpackRequest(row: SavedRequest, { contexts, toolLists }: SavedFacts): Request {
  const context = contexts[row[1]] as Context;
  const tokens = { input: row[4], cacheWrite5m: row[5], cacheWrite1h: row[6], cacheRead: row[7], output: row[8] };
  const request = newRequest(row[0], context[0], tokens, row[9] === null);
  request.time = row[2] ?? undefined;
  request.endTime = row[3] === null ? undefined : (row[2] ?? 0) + row[3];
  request.requestedModel = context[1] ?? undefined;
  request.effort = context[2] ?? undefined;
  request.version = context[3] ?? undefined;
  request.gitBranch = context[4] ?? undefined;
  request.madeIn = context[5] ?? undefined;
  request.tools = toolLists[row[10]] ?? request.tools;
  if (!row[9] && !row[11]) return request;
  const { handBacks = NO_SIZES.handBacks, resultChars, ...flags } = row[11] ?? {};
  request.sizes = { replyChars: row[9] ?? 0, handBacks, resultChars };
  return Object.assign(request, flags);
}
