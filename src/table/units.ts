import { isEstimate, isNotableFloor, isUnpriced, lacksNotableOutput } from "../aggregator/spend.js";
import { type AgentDigest, typeOfAgent } from "../audit/digest/digest.js";
import { randomPartOf, uuidAtStartOf } from "../base/ids.js";
import { claudeModelOf } from "../model/model-names.js";
import type { Spend } from "../model/report-schema.js";
import type { Location } from "../model/verdict-schema.js";
import type { TableCell, ViewOptions } from "./document.js";

/** Controls, line and paragraph separators, and the marks that reverse the direction of text. */
export const UNPRINTABLE = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;

export function withoutControls(text: string): string {
  return text.replace(UNPRINTABLE, " ");
}

export const FLOOR = "≥";
export const ROUGH = "~";
const SESSION_ID_LENGTH = 8;
const AGENT_ID_LENGTH = 7;
export const NOTHING = "-";
export const NO_TYPE = "(no type)";

/** Not `toLocaleString`: loading a locale takes longer than a small report does. */
export function whole(value: number): string {
  return String(Math.round(value)).replace(/\B(?=(\d{3})+$)/g, ",");
}

export function count(amount: number, singular: string, plural = `${singular}s`): string {
  return `${whole(amount)} ${amount === 1 ? singular : plural}`;
}

export function tokens(value: number): string {
  if (value < 999.5) return String(Math.round(value));
  const [size, unit] = value < 999_500 ? [1e3, "k"] : value < 999_500_000 ? [1e6, "M"] : [1e9, "B"];
  return `${(value / size).toFixed(value / size < 9.95 ? 1 : 0)}${unit}`;
}

export function usd(value: number, decimals = value !== 0 && Math.abs(value) < 0.0995 ? 3 : 2): string {
  if (value < 0) return -value < 10 ** -decimals / 2 ? usd(0, decimals) : `-${usd(-value, decimals)}`;
  const step = 10 ** -decimals;
  if (value > 0 && value < step / 2) return `<$${step.toFixed(decimals)}`;
  const [dollars = "0", cents] = value.toFixed(decimals).split(".");
  return `$${whole(Number(dollars))}.${cents}`;
}

/** One precision for a whole column, so that its points line up. */
export function decimalsFor(total: Spend): number {
  return total.costUsd < 0.1 ? 3 : 2;
}

/** A cost, marked when it is a floor, or an estimate. */
export function cost(spend: Spend, decimals?: number): string {
  if (isUnpriced(spend)) return "unpriced";
  const amount = usd(spend.costUsd, decimals);
  if (isEstimate(spend)) return `${ROUGH}${amount.replace("<", "")}`;
  return isNotableFloor(spend) ? asFloor(amount) : amount;
}

export function asFloor(amount: string): string {
  return amount.startsWith("<") ? ">$0" : `${FLOOR}${amount}`;
}

export function percent(share: number): string {
  if (share > 0 && share < 0.005) return "<1%";
  // Two sums of the same amounts can differ in their last digits.
  return share < 1 - 1e-9 && share >= 0.995 ? ">99%" : `${Math.round(share * 100)}%`;
}

export function duration(ms: number | null): string {
  if (ms === null) return NOTHING;
  const seconds = Math.round(ms / 1000);
  const pair = (big: number, bigUnit: string, small: number, smallUnit: string): string =>
    `${Math.floor(big)}${bigUnit}${String(Math.floor(small)).padStart(2, "0")}${smallUnit}`;
  if (ms < 9950) return `${(ms / 1000).toFixed(1)}s`;
  if (seconds < 60) return `${seconds}s`;
  if (seconds < 3600) return pair(seconds / 60, "m", seconds % 60, "s");
  if (seconds < 86_400) return pair(seconds / 3600, "h", (seconds / 60) % 60, "m");
  return pair(seconds / 86_400, "d", (seconds / 3600) % 24, "h");
}

/** Local time: `2026-12-01 14:02:33`, or the part of it that is asked for. */
export function moment(iso: string | null, part: "day" | "minute" | "clock" | "dayAndClock"): string {
  if (iso === null) return NOTHING;
  const date = new Date(iso);
  const local = new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().replace("T", " ");
  if (part === "dayAndClock") return local.slice(5, 16);
  return part === "clock" ? local.slice(11, 19) : local.slice(0, part === "day" ? 10 : 16);
}

/** `haiku-4-5` for any spelling of that model; another id stays as it is. */
export function modelName(id: string): string {
  return claudeModelOf(id)?.key.replace(/^claude-/, "") ?? id;
}

export function modelNames(ids: readonly string[]): string {
  return [...new Set(ids.map(modelName))].join(", ") || NOTHING;
}

export function shortPath(path: string, { workingFolder, homeFolder, isPage }: ViewOptions): string {
  const isUnder = (folder: string): boolean => path.startsWith(folder) && /[\\/]/.test(path.charAt(folder.length));
  if (workingFolder && isUnder(workingFolder)) return path.slice(workingFolder.length + 1);
  if (homeFolder && (path === homeFolder || isUnder(homeFolder))) return `~${path.slice(homeFolder.length)}`;
  // A page is for sharing, so it gives away no more of a path than it must.
  return isPage && /^([\\/]|\w:)/.test(path) ? (/\.claude[\\/].*|[^\\/]*$/.exec(path)?.[0] ?? "") : path;
}

/** Not `basename`: the page runs this too, and a saved path can be another system's. */
export function lastPartOf(path: string): string {
  return path.split(/[\\/]/).findLast(Boolean) ?? "";
}

/** Enough of an id to type. One that is no UUID may begin like all the others. */
export function shortSessionId(id: string): string {
  return uuidAtStartOf(id) ? id.slice(0, SESSION_ID_LENGTH) : id;
}

export function located({ file, line }: Location, options: ViewOptions): string {
  return `${shortPath(file, options)}${line === null ? "" : `:${line}`}`;
}

/** `a, b, c and 4 more` */
export function shortList(names: readonly string[], most = 3): string {
  const rest = names.length - most;
  return rest > 0 ? `${names.slice(0, most).join(", ")} and ${whole(rest)} more` : names.join(", ");
}

export function sentences(...parts: (string | false | null | undefined)[]): string {
  return parts.filter(Boolean).join(" ");
}

export function tokenCell(value: number | null): TableCell {
  return value === null ? { text: NOTHING } : { text: tokens(value), value, tone: value === 0 ? "dim" : undefined };
}

export function countCell(value: number): TableCell {
  return { text: whole(value), value, tone: value === 0 ? "dim" : undefined };
}

/** A part of a table's total. Missing output that is nothing beside that total marks none of its rows. */
export function partOf(spend: Spend, total: Spend): Spend {
  return lacksNotableOutput(total) || total.settledOutputs > 0 ? spend : { ...spend, placeholderOutputs: 0 };
}

export function outputCell(spend: Spend, total: Spend): TableCell {
  const mark = lacksNotableOutput(partOf(spend, total)) ? FLOOR : "";
  return { text: mark + tokens(spend.output), value: spend.output };
}

export function costCell(spend: Spend, total: Spend): TableCell {
  return { text: cost(partOf(spend, total), decimalsFor(total)), value: spend.costUsd };
}

export function durationCell(ms: number | null): TableCell {
  return { text: duration(ms), value: ms ?? undefined };
}

const BAR_WIDTH = 20;

export function barCell(share: number): TableCell {
  return { text: "█".repeat(Math.round(share * BAR_WIDTH)) || "▏", tone: "dim" };
}

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** None wrong is a claim, which holds only for those that were judged. */
export function wrongCell(wrong: number, judged: number, agents = judged): TableCell {
  if (judged === 0) return { text: NOTHING, tone: "dim" };
  const text = judged < agents ? `${whole(wrong)} of ${whole(judged)}` : whole(wrong);
  return { text, value: wrong, tone: wrong > 0 ? "bad" : "dim" };
}

/** Enough of an agent's id for `show`. */
export function shortAgentId(id: string): string {
  return /^[\da-f]+$/.test(randomPartOf(id)) ? randomPartOf(id).slice(0, AGENT_ID_LENGTH) : id;
}

export function typeName(agent: Pick<AgentDigest, "role" | "type">): string {
  return typeOfAgent(agent) ?? NO_TYPE;
}

/** `a, b and c` */
export function listed(names: readonly string[]): string {
  return names.length > 1 ? `${names.slice(0, -1).join(", ")} and ${names.at(-1)}` : (names[0] ?? "");
}
