import { DAY_MS, HOUR_MS, LATEST_SECOND } from "../base/time.js";
import { FABLE_WEEK, type LimitHit, RESET_SLACK_MS, SPEND } from "../model/limits.js";
import { blocksOf, type Line, textOf, timeOf } from "./line-schema.js";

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
  [FABLE_WEEK, /fable [\d. ]*(weekly )?limit/i],
  ["seven_day", /weekly|(7|seven)[- ]day/i],
  ["five_hour", /(5|five)[- ]hour|session limit/i],
  // A reset is given with its day only when it is further off than five hours can be.
  ["seven_day", /limit.*resets (on )?([a-z]{3,9} \d{1,2}\b|mon|tue|wed|thu|fri|sat|sun)/i],
  ["five_hour", /usage limit|hit your limit|^limit reached/i],
];

export interface ApiError {
  /** A limit's kind, Claude Code's word for the error, or else a status code. */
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
  if (!isLimit) return { reason: (isUnnamed ? status : word) ?? "unknown" };
  // Beside a spend limit, the kind and the reset are those of the window that it was to bridge.
  if (line.apiErrorParams?.limit_kind?.endsWith("spend_cap") || (worded === SPEND && SPEND_LIMIT.test(text)))
    return { reason: SPEND, limit: { kind: SPEND, resetsAt: null } };
  const kind = wordOf(line.quotaLimits?.rateLimitType) ?? worded ?? "rate";
  const seconds = line.quotaLimits?.resetsAt ?? Number(/limit reached\|(\d{10})\b/.exec(text)?.[1]);
  const resetsAt = seconds > 0 && seconds < LATEST_SECOND ? seconds * 1000 : resetIn(text, timeOf(line));
  return { reason: kind, limit: { kind, resetsAt } };
}

/** As in `resets 1:30pm (Europe/Oslo)` and `resets Jan 1, 2027, 5pm (UTC)`. */
const RESET = /resets? (?:([A-Z][a-z]{2} \d\d?),? )?(?:(\d{4}),? )?(?:at )?(\d\d?)(?::(\d\d))?([ap]m) \(([\w/+-]+)\)/;

/** The first moment from `now` on that fits the sentence. */
function resetIn(text: string, now: number | undefined): number | null {
  const [, day, year, hour, minute = 0, half, timeZone] = RESET.exec(text) ?? [];
  if (!timeZone || now === undefined) return null;
  // What the zone's clocks show at a moment, read as UTC. Swedish writes dates as ISO does.
  const shownAt = (time: number): number => Date.parse(`${new Date(time).toLocaleString("sv", { timeZone })}Z`);
  const momentOf = (shown: number, near: number): number => shown - (shownAt(near) - near);
  try {
    const today = new Date(shownAt(now));
    const dayOf = (later: number): number =>
      day
        ? Date.parse(`${day} ${year ?? today.getUTCFullYear() + later} UTC`)
        : today.setUTCHours(0, 0, 0) + later * DAY_MS;
    const clock = ((Number(hour) % 12) + (half === "pm" ? 12 : 0)) * HOUR_MS + Number(minute) * 60_000;
    const moments = [dayOf(0) + clock, dayOf(1) + clock].map((shown) => momentOf(shown, momentOf(shown, shown)));
    return moments.find((moment) => moment > now - RESET_SLACK_MS) ?? null;
  } catch {
    // No such zone or day.
    return null;
  }
}

function wordOf(value: unknown): string | undefined {
  return typeof value === "string" && WORD.test(value) ? value : undefined;
}
