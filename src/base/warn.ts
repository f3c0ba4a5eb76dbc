import type { Warning } from "./warning.js";

const LOWERING: readonly Warning["kind"][] = [
  "unreadable-lines",
  "unreadable-file",
  "no-usage",
  "bad-counts",
  "missing-transcript",
  "undated-requests",
];

export function warning(kind: Warning["kind"], file: string | null, detail: string | null = null, count = 1): Warning {
  return { kind, count, file, detail, lowersTotal: LOWERING.includes(kind) };
}

/** Whether spend may be missing from a total. */
export function lacksLogs({ warnings }: { warnings: readonly Warning[] }): boolean {
  return warnings.some((each) => each.lowersTotal);
}
