import { LATEST_SECOND } from "../base/time.js";
import { type LimitHit, SPEND } from "../model/limits.js";
import { blocksOf, type Line, textOf } from "./line-schema.js";

/** Only a word of this shape is kept, so that no text of a reply is. */
const WORD = /^[a-z][a-z\d_]{0,39}$/;

const SPEND_LIMIT = /spend(ing)? (limit|cap)|monthly (usage )?limit/i;
/** How builds without `quotaLimits` word each limit. The first that fits holds. */
const WORDINGS: [kind: string, wording: RegExp][] = [
  ["rate", /not your usage limit/i],
  [SPEND, SPEND_LIMIT],
  [SPEND, /out of (extra )?usage/i],
  ["seven_day_opus", /opus (weekly )?limit/i],
  ["seven_day_sonnet", /sonnet (weekly )?limit/i],
  ["seven_day", /weekly|(7|seven)[- ]day|fable limit/i],
  ["five_hour", /(5|five)[- ]hour|session limit/i],
  // A reset is given with its day only when it is further off than five hours can be.
  ["seven_day", /limit.*resets (on )?([a-z]{3,9} \d{1,2}\b|mon|tue|wed|thu|fri|sat|sun)/i],
  ["five_hour", /usage limit|hit your limit|^limit reached/i],
];

export interface ApiError {
  /** A limit's kind, a status code or Claude Code's word for the error. */
  reason: string;
  limit?: Omit<LimitHit, "time">;
}

export function apiErrorIn(line: Line): ApiError {
  const text = textOf(blocksOf(line.message?.content)).slice(0, 500);
  const status = /^\d{3}$/.exec(String(line.apiErrorStatus))?.[0] ?? /\bAPI Error:? \(?(\d{3})\b/.exec(text)?.[1];
  const word = wordOf(line.error);
  const worded = WORDINGS.find(([, wording]) => wording.test(text))?.[0];
  const isUnnamed = word === undefined || word === "unknown";
  const isLimit = word === "rate_limit" || status === "429" || (isUnnamed && !status && worded !== undefined);
  if (!isLimit) return { reason: status ?? word ?? "unknown" };
  // Beside a spend limit, the kind and the reset are those of the window that it was to bridge.
  if (line.apiErrorParams?.limit_kind?.endsWith("spend_cap") || (worded === SPEND && SPEND_LIMIT.test(text)))
    return { reason: SPEND, limit: { kind: SPEND, resetsAt: null } };
  const kind = wordOf(line.quotaLimits?.rateLimitType) ?? worded ?? "rate";
  const seconds = line.quotaLimits?.resetsAt ?? Number(/limit reached\|(\d{10})\b/.exec(text)?.[1]);
  return { reason: kind, limit: { kind, resetsAt: seconds > 0 && seconds < LATEST_SECOND ? seconds * 1000 : null } };
}

function wordOf(value: unknown): string | undefined {
  return typeof value === "string" && WORD.test(value) ? value : undefined;
}
