import * as z from "zod/mini";
import { anything, lenient } from "../../base/lenient.js";
import { sumBy } from "../../base/lists.js";
import type { Request } from "../../model/request.js";
import type { ContentBlock } from "./line-schema.js";
import { blocksWithin } from "./line-schema.js";
import { countOf } from "./usage.js";

export const WEB_SEARCH = "WebSearch";
/** The text that takes as many tokens as a typical image. */
const IMAGE_CHARS = 5000;

const searchResultSchema = lenient(z.object({ searchCount: anything }));

/** Only then does it matter how long each result was. */
export function callsSeveralTools({ tools }: Request): boolean {
  return tools.length > 1 && tools.some((name) => name !== tools[0]);
}

/** Adds to the length of what one of a reply's calls returned. */
export function measureResult(request: Request, callIndex: number, content: unknown): void {
  if (callIndex < 0 || !callsSeveralTools(request)) return;
  const chars = sumBy(blocksWithin(content), ({ type, text }) =>
    type === "image" ? IMAGE_CHARS : (text?.length ?? 0),
  );
  const resultChars = request.tools.map((_, index) => request.sizes.resultChars?.[index] ?? null);
  resultChars[callIndex] = (resultChars[callIndex] ?? 0) + chars;
  request.sizes = { ...request.sizes, resultChars };
}

/** How many searches a call of `WebSearch` made: one, where its result does not say. */
export function searchesIn(result: ContentBlock, toolUseResult: unknown): number {
  const told = searchResultSchema.parse(toolUseResult)?.searchCount;
  return countOf(told ?? (result.is_error ? 0 : 1));
}
