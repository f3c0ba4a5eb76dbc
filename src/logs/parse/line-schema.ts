import * as z from "zod/mini";
import { anything, compiledWhenHot, flag, lenient, text } from "../../base/lenient.js";
import { isPresent } from "../../base/lists.js";

// Counts stay unknown here: usage.ts has to tell a bad one from an absent one.
const countsSchema = z.object({
  input_tokens: anything,
  output_tokens: anything,
  cache_read_input_tokens: anything,
  cache_creation_input_tokens: anything,
  cache_creation: lenient(z.object({ ephemeral_5m_input_tokens: anything, ephemeral_1h_input_tokens: anything })),
});

export const usageSchema = z.object({
  ...countsSchema.shape,
  speed: text,
  inference_geo: text,
  service_tier: text,
  server_tool_use: lenient(z.object({ web_search_requests: anything })),
  iterations: lenient(z.array(lenient(z.object({ ...countsSchema.shape, type: text, model: text })))),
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

const content = lenient(z.union([z.string(), z.array(lenient(block))]));
const attachment = z.object({ type: text, prompt: anything, hookName: text, toolUseID: text, stdout: text });

const lineSchema = compiledWhenHot(
  z.object({
    type: text,
    subtype: text,
    uuid: text,
    parentUuid: text,
    timestamp: text,
    cwd: text,
    version: text,
    gitBranch: text,
    sessionId: text,
    agentId: text,
    requestSessionId: text,
    forkedFrom: lenient(z.object({ sessionId: text })),
    requestId: text,
    requestedModel: text,
    effort: text,
    permissionMode: text,
    customTitle: text,
    aiTitle: text,
    error: text,
    isApiErrorMessage: flag,
    isMeta: flag,
    isSidechain: flag,
    isCompactSummary: flag,
    toolUseResult: anything,
    attachment: lenient(attachment),
    message: lenient(
      z.object({ id: text, role: text, model: text, stop_reason: text, content, usage: lenient(usageSchema) }),
    ),
  }),
);
const contentSchema = compiledWhenHot(content);

export type Line = z.infer<ReturnType<typeof lineSchema>>;
export type ContentBlock = z.infer<typeof block>;
export type Attachment = z.infer<typeof attachment>;
export type Counts = z.infer<typeof countsSchema>;
export type Usage = z.infer<typeof usageSchema>;

export function lineOf(value: object): Line {
  return lineSchema().parse(value);
}

export function blocksOf(body: z.infer<typeof content>): ContentBlock[] {
  if (typeof body === "string") return [{ type: "text", text: body }];
  return body?.every(Boolean) ? (body as ContentBlock[]) : (body ?? []).filter(isPresent);
}

export function textOf(blocks: readonly ContentBlock[]): string {
  return blocks.reduce((text, item) => text + (item.text ?? ""), "");
}

/** The text of a tool result or a queued prompt: a string, or a list of blocks. */
export function textWithin(value: unknown): string {
  return typeof value === "string" ? value : textOf(blocksOf(contentSchema().parse(value)));
}

export function timeOf({ timestamp }: Line): number | undefined {
  // Date.parse alone would make a date of almost any text with a digit in it.
  const time = timestamp && /^\d{4}-\d\d-\d\d[T ]/.test(timestamp) ? Date.parse(timestamp) : Number.NaN;
  return Number.isNaN(time) ? undefined : time;
}
