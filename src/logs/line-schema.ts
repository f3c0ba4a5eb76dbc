import * as z from "zod/mini";
import { anything, flag, lenient, text } from "../base/lenient.js";
import { isSound } from "./sound-line.js";

// Counts stay unknown here: usage.ts has to tell a bad one from an absent one.
const counts = {
  input_tokens: anything,
  output_tokens: anything,
  cache_read_input_tokens: anything,
  cache_creation_input_tokens: anything,
  cache_creation: lenient(z.object({ ephemeral_5m_input_tokens: anything, ephemeral_1h_input_tokens: anything })),
};

/** Its unknown fields are kept, so that a counter under a new name can be noticed. */
export const usageSchema = z.looseObject({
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

/** The fields that lines of every type share, and those of messages. A new one goes into `isSound` too. */
export const lineSchema = z.object({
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
  effort: text,
  isMeta: flag,
  isSidechain: flag,
  isCompactSummary: flag,
  toolUseResult: anything,
  message: lenient(
    z.object({ id: text, role: text, model: text, stop_reason: text, content, usage: lenient(usageSchema) }),
  ),
});

/** A line that is used as it came keeps its nulls. */
type Nullable<Value> = Value extends undefined
  ? undefined | null
  : Value extends object
    ? { [Key in keyof Value]: Nullable<Value[Key]> }
    : Value;

export type Line = Nullable<z.infer<typeof lineSchema>>;
export type Block = Nullable<z.infer<typeof block>>;
export type Usage = Nullable<z.infer<typeof usageSchema>>;

/** zod's copy of a line costs more than parsing it did, so only a line with an odd field gets one. */
export function lineOf(value: object): Line {
  return isSound(value) ? (value as Line) : lineSchema.parse(value);
}

export function blocksOf(body: Nullable<z.infer<typeof content>>): Block[] {
  if (typeof body === "string") return [{ type: "text", text: body }];
  return body?.every(Boolean) ? (body as Block[]) : (body ?? []).flatMap((item) => item ?? []);
}

export function textOf(blocks: readonly Block[]): string {
  return blocks.reduce((text, item) => text + (item.text ?? ""), "");
}

/** The text of a tool result or a queued prompt: a string, or a list of blocks. */
export function textWithin(value: unknown): string {
  return textOf(blocksOf(content.parse(value)));
}

export function timeOf({ timestamp }: Line): number | undefined {
  // Date.parse alone would make a date of almost any text with a digit in it.
  const time = timestamp && /^\d{4}-\d\d-\d\d[T ]/.test(timestamp) ? Date.parse(timestamp) : Number.NaN;
  return Number.isNaN(time) ? undefined : time;
}
