import { sumBy } from "../base/lists.js";
import type { Warning } from "./verdict-schema.js";

const LOWERING: readonly Warning["kind"][] = [
  "unreadable-lines",
  "unreadable-file",
  "unreadable-folder",
  "unreadable-saved",
  "no-usage",
  "bad-counts",
  "missing-transcript",
  "only-echoed",
  "undated-requests",
  "no-result",
  "unfinished-run",
];
const CUT_OFF: readonly Warning["kind"][] = ["no-result", "unfinished-run"];
const WHOLE_GAPS: readonly Warning["kind"][] = [
  "missing-transcript",
  "only-echoed",
  "agents-in-main",
  "unreadable-file",
  "no-usage",
];

const UNSEEN: readonly Warning["kind"][] = ["missing-transcript", "agents-in-main", "only-result"];
const UNPRINTED: readonly Warning["kind"][] = ["unforwarded-replies", "unprinted-workflow", "only-result", "no-start"];

export function warning(kind: Warning["kind"], file: string | null, detail: string | null = null, count = 1): Warning {
  return { kind, count, file, detail, lowersTotal: LOWERING.includes(kind) };
}

/** How many faults may hide spend. */
export function missingLogsIn(warnings: readonly Warning[]): number {
  return sumBy(warnings, ({ lowersTotal, count }) => (lowersTotal ? count : 0));
}

/** Subagents that ran, but have no transcript of their own to be judged by. */
export function unseenAgents({ warnings }: { warnings: readonly Warning[] }): number {
  return sumBy(warnings, ({ kind, count }) => (UNSEEN.includes(kind) ? count : 0));
}

/** A result was printed alone, by a build that does not count the subagents there. */
export function mayHideAgents({ warnings }: { warnings: readonly Warning[] }): boolean {
  return warnings.some(({ kind, detail }) => kind === "only-result" && detail !== null);
}

/** What a headless run printed ends before the run did. */
export function isCutOff({ warnings }: { warnings: readonly Warning[] }): boolean {
  return warnings.some(({ kind }) => CUT_OFF.includes(kind));
}

/** More is missing than a torn line, and nothing says how much. */
export function hasWholeGap({ warnings }: { warnings: readonly Warning[] }): boolean {
  return warnings.some(({ kind }) => WHOLE_GAPS.includes(kind));
}

/** A stream left out whole replies of subagents, and not only their output counts. */
export function lacksReplies({ warnings }: { warnings: readonly Warning[] }): boolean {
  return warnings.some(({ kind }) => UNPRINTED.includes(kind));
}
