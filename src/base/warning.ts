import { sumBy } from "./lists.js";
import type { Warning } from "./warning-schema.js";

const LOWERING: readonly Warning["kind"][] = [
  "unreadable-lines",
  "unreadable-file",
  "unreadable-folder",
  "unreadable-saved",
  "no-usage",
  "bad-counts",
  "missing-transcript",
  "undated-requests",
  "no-result",
];

export function warning(kind: Warning["kind"], file: string | null, detail: string | null = null, count = 1): Warning {
  return { kind, count, file, detail, lowersTotal: LOWERING.includes(kind) };
}

/** How many faults may hide spend. */
export function missingLogsIn(warnings: readonly Warning[]): number {
  return sumBy(warnings, ({ lowersTotal, count }) => (lowersTotal ? count : 0));
}

/** Subagents that ran, but have no transcript of their own to be judged by. */
export function unseenAgents({ warnings }: { warnings: readonly Warning[] }): number {
  return sumBy(warnings, ({ kind, count }) => (kind === "missing-transcript" || kind === "agents-in-main" ? count : 0));
}
