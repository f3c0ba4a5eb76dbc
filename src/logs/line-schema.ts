import * as z from "zod/mini";
import { anything, flag, lenient, text } from "../base/lenient.js";

// Counts stay unknown here: usage.ts has to tell a bad one from an absent one.
const counts = {
  input_tokens: anything,
  output_tokens: anything,
  cache_read_input_tokens: anything,
  cache_creation_input_tokens: anything,
  cache_creation: lenient(z.object({ ephemeral_5m_input_tokens: anything, ephemeral_1h_input_tokens: anything })),
};

export const usage = z.object({
  ...counts,
  speed: text,
  inference_geo: text,
  service_tier: text,
  server_tool_use: lenient(z.object({ web_search_requests: anything })),
  iterations: lenient(z.array(lenient(z.object({ ...counts, type: text, model: text })))),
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

const content = lenient(z.union([z.array(lenient(block)), z.string()]));

/** An effort level is a word, or on some builds a number. */
export const level = lenient(z.union([z.string(), z.pipe(z.number(), z.transform(String))]));

/** The fields that lines of every type share, and those of messages. Compiled, since every reply passes through it. */
export const lineSchema = z.compile(
  z.object({
    type: text,
    subtype: text,
    uuid: text,
    timestamp: text,
    cwd: text,
    version: text,
    gitBranch: text,
    sessionId: text,
    requestSessionId: text,
    forkedFrom: lenient(z.object({ sessionId: text })),
    requestId: text,
    requestedModel: text,
    effort: level,
    isMeta: flag,
    isCompactSummary: flag,
    toolUseResult: anything,
    message: lenient(z.object({ id: text, model: text, stop_reason: text, content, usage: lenient(usage) })),
  }),
);

export type Line = z.infer<typeof lineSchema>;
export type Block = z.infer<typeof block>;
export type Usage = z.infer<typeof usage>;
export type Counts = Pick<Usage, keyof typeof counts>;

export function blocksOf(body: z.infer<typeof content>): Block[] {
  return typeof body === "string" ? [{ type: "text", text: body }] : (body ?? []).filter((item) => item !== undefined);
}

export function textOf(blocks: readonly Block[]): string {
  return blocks.map((item) => item.text ?? "").join("");
}

/** The text of a tool result or a queued prompt: a string, or a list of blocks. */
export function textWithin(value: unknown): string {
  return textOf(blocksOf(content.parse(value)));
}

export function timeOf({ timestamp = "" }: Line): number | undefined {
  // Date.parse alone would make a date of almost any text with a digit in it.
  const time = /^\d{4}-\d\d-\d\d[T ]/.test(timestamp) ? Date.parse(timestamp) : Number.NaN;
  return Number.isNaN(time) ? undefined : time;
}
