import * as z from "zod/mini";
import { isPresent, lazily } from "../base/lists.js";
import { anything, fitTestOf, lenient } from "../base/schemas.js";

/** Says what a field must be, if it is there. */
type Optional = <Schema extends z.ZodMiniType>(schema: Schema) => z.ZodMiniOptional<z.ZodMiniNullable<Schema>>;

function declareFields(maybe: Optional) {
  const [text, flag] = [maybe(z.string()), maybe(z.boolean())];
  // Counts stay unknown here: usage.ts has to tell a bad one from an absent one.
  const counts = z.object({
    input_tokens: anything,
    output_tokens: anything,
    cache_read_input_tokens: anything,
    cache_creation_input_tokens: anything,
    cache_creation: maybe(z.object({ ephemeral_5m_input_tokens: anything, ephemeral_1h_input_tokens: anything })),
  });
  const usage = z.object({
    ...counts.shape,
    speed: text,
    inference_geo: text,
    service_tier: text,
    server_tool_use: maybe(z.object({ web_search_requests: anything })),
    iterations: maybe(z.array(maybe(z.object({ ...counts.shape, type: text, model: text })))),
  });
  const block = z.object({
    type: text,
    text,
    thinking: text,
    id: text,
    name: text,
    input: anything,
    tool_use_id: text,
    is_error: flag,
    content: anything,
  });
  const content = maybe(z.union([z.string(), z.array(maybe(block))]));
  const attachment = z.object({
    type: text,
    prompt: anything,
    hookName: text,
    toolUseID: text,
    stdout: text,
    snapshot: anything,
    addedTypes: anything,
    addedLines: anything,
    model: text,
  });
  const diagnostics = maybe(z.object({ cache_miss_reason: maybe(z.object({ type: text })) }));
  const line = z.object({
    type: text,
    subtype: text,
    uuid: text,
    parentUuid: text,
    timestamp: text,
    cwd: text,
    relocatedCwd: text,
    version: text,
    gitBranch: text,
    sessionId: text,
    agentId: text,
    requestSessionId: text,
    forkedFrom: maybe(z.object({ sessionId: text })),
    requestId: text,
    requestedModel: text,
    effort: text,
    permissionMode: text,
    customTitle: text,
    aiTitle: text,
    sessionKind: text,
    attributionAgent: text,
    attributionSkill: text,
    refusalRetry: anything,
    parentToolUseID: text,
    data: maybe(z.object({ type: text, agentId: text, message: anything })),
    sourceToolUseID: text,
    error: anything,
    apiErrorStatus: anything,
    quotaLimits: maybe(z.object({ rateLimitType: text, resetsAt: maybe(z.number()) })),
    apiErrorParams: maybe(z.object({ limit_kind: text })),
    compactMetadata: maybe(z.object({ preTokens: anything, preservedSegment: anything })),
    answeredWithoutRequest: anything,
    isApiErrorMessage: flag,
    isMeta: flag,
    isSidechain: flag,
    isCompactSummary: flag,
    toolUseResult: anything,
    attachment: maybe(attachment),
    message: maybe(
      z.object({ id: text, role: text, model: text, stop_reason: text, content, usage: maybe(usage), diagnostics }),
    ),
  });
  return { counts, usage, block, content, attachment, line };
}

type Fields = ReturnType<typeof declareFields>;
export type Line = z.infer<Fields["line"]>;
export type ContentBlock = z.infer<Fields["block"]>;
export type Attachment = z.infer<Fields["attachment"]>;
export type Counts = z.infer<Fields["counts"]>;
export type Usage = z.infer<Fields["usage"]>;

const strictFields = lazily(() => declareFields(z.nullish));
const lenientFields = lazily(() =>
  declareFields(((schema: z.ZodMiniType) => lenient(z.nullable(schema))) as unknown as Optional),
);

/** A copy costs more than the check, so only a value with an odd field gets one, without that field. */
function readerOf<Name extends "line" | "content" | "usage">(name: Name): (value: unknown) => z.infer<Fields[Name]> {
  const fits = lazily(() => fitTestOf(strictFields()[name]));
  return (value) => (fits()(value) ? value : lenientFields()[name].safeParse(value).data) as z.infer<Fields[Name]>;
}

export const lineOf: (value: object) => Line = readerOf("line");
export const usageOf: (value: unknown) => Usage | undefined = readerOf("usage");
const contentOf = readerOf("content");

export function blocksOf(body: z.infer<Fields["content"]>): ContentBlock[] {
  if (typeof body === "string") return [{ type: "text", text: body }];
  return body?.every(Boolean) ? (body as ContentBlock[]) : (body ?? []).filter(isPresent);
}

export function textOf(blocks: readonly ContentBlock[]): string {
  return blocks.reduce((text, item) => text + (item.text ?? ""), "");
}

/** Of a tool result or a queued prompt: a string, or a list of blocks. */
export function blocksWithin(value: unknown): ContentBlock[] {
  return blocksOf(typeof value === "string" ? value : contentOf(value));
}

export function textWithin(value: unknown): string {
  return textOf(blocksWithin(value));
}

export function timeOf({ timestamp }: Line): number | undefined {
  // Date.parse alone would make a date of almost any text with a digit in it.
  const time = timestamp && /^\d{4}-\d\d-\d\d[T ]/.test(timestamp) ? Date.parse(timestamp) : Number.NaN;
  return Number.isNaN(time) ? undefined : time;
}

const snapshotSchema = z.object({ additionalWorkingDirectories: z.array(z.string()) });

/** Undefined for a line that says nothing of `--add-dir`. */
export function addedFoldersIn({ attachment }: Line): string[] | undefined {
  if (attachment?.type !== "environment") return undefined;
  return snapshotSchema.safeParse(attachment.snapshot).data?.additionalWorkingDirectories;
}
