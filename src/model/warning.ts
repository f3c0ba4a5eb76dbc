import { sumBy } from "../base/lists.js";
import type { Warning } from "./verdict-schema.js";

type Trait = "lowersTotal" | "cutOff" | "wholeGap" | "unseenAgents" | "lacksReplies";

/** Every kind of warning, with what it means for the figures. The functions below explain each trait. */
export const WARNING_TRAITS = {
  "unreadable-lines": ["lowersTotal"],
  "unreadable-file": ["lowersTotal", "wholeGap"],
  "unreadable-folder": ["lowersTotal"],
  "unreadable-saved": ["lowersTotal"],
  "unreadable-meta": [],
  "unreadable-config": [],
  "unreadable-policy": [],
  "unreadable-records": [],
  "unknown-lifetimes": [],
  "ignored-settings": [],
  "doubtful-name": [],
  "doubtful-type": [],
  "no-such-type": [],
  "no-such-model": [],
  "no-such-branch": [],
  "torn-record": [],
  "unfinished-run": ["lowersTotal", "cutOff"],
  "estimated-prompts": [],
  "no-usage": ["lowersTotal", "wholeGap"],
  "bad-counts": ["lowersTotal"],
  "bad-timestamps": [],
  "missing-transcript": ["lowersTotal", "wholeGap", "unseenAgents"],
  "only-echoed": ["lowersTotal", "wholeGap"],
  "agents-in-main": ["wholeGap", "unseenAgents"],
  "missing-origin": [],
  "counted-elsewhere": [],
  "parent-loop": [],
  "undated-requests": ["lowersTotal"],
  "unforwarded-replies": ["lacksReplies"],
  "unprinted-workflow": ["lacksReplies"],
  "no-start": ["lacksReplies"],
  "no-result": ["lowersTotal", "cutOff"],
  "only-result": ["unseenAgents", "lacksReplies"],
  "resumed-run": [],
  "may-hold-earlier": [],
  "other-output": [],
} satisfies Record<string, Trait[]>;

const has = (kind: Warning["kind"], trait: Trait): boolean => (WARNING_TRAITS[kind] as Trait[]).includes(trait);

export function warning(kind: Warning["kind"], file: string | null, detail: string | null = null, count = 1): Warning {
  return { kind, count, file, detail, lowersTotal: has(kind, "lowersTotal") };
}

/** How many faults may hide spend. */
export function missingLogsIn(warnings: readonly Warning[]): number {
  return sumBy(warnings, ({ lowersTotal, count }) => (lowersTotal ? count : 0));
}

/** Subagents that ran, but have no transcript of their own to be judged by. */
export function unseenAgents({ warnings }: { warnings: readonly Warning[] }): number {
  return sumBy(warnings, ({ kind, count }) => (has(kind, "unseenAgents") ? count : 0));
}

/** A result was printed alone, by a build that does not count the subagents there. */
export function mayHideAgents({ warnings }: { warnings: readonly Warning[] }): boolean {
  return warnings.some(({ kind, detail }) => kind === "only-result" && detail !== null);
}

/** What a headless run printed ends before the run did. */
export function isCutOff({ warnings }: { warnings: readonly Warning[] }): boolean {
  return warnings.some(({ kind }) => has(kind, "cutOff"));
}

/** More is missing than a torn line, and nothing says how much. */
export function hasWholeGap({ warnings }: { warnings: readonly Warning[] }): boolean {
  return warnings.some(({ kind }) => has(kind, "wholeGap"));
}

/** A stream left out whole replies of subagents, and not only their output counts. */
export function lacksReplies({ warnings }: { warnings: readonly Warning[] }): boolean {
  return warnings.some(({ kind }) => has(kind, "lacksReplies"));
}
