import { entryOf, sortBy } from "../base/lists.js";
import type { Finding } from "./verdict-schema.js";

export const VERDICTS = ["match", "overridden", "default", "mismatch", "unknown"] as const;

export const CAUSES = [
  "call",
  "hook",
  "env-first",
  "forced",
  "served-other",
  "switched",
  "refusal",
  "inline-skill",
  "fork",
  "opusplan",
  "not-allowed",
  "ignored-field",
  "ignored-settings",
  "capped",
  "unexplained",
  "config-changed",
  "no-definition",
  "no-parent",
  "no-call",
  "no-requests",
] as const;

export type Verdict = (typeof VERDICTS)[number];
export type Cause = (typeof CAUSES)[number];

/** Whether a verdict says that something named did not apply. */
export function isWrong(verdict: Verdict | undefined): boolean {
  return verdict === "mismatch" || verdict === "overridden";
}

/** The user asked for the guard's correction, so it is nothing that went wrong. */
export function isWrongCheck(check: { verdict: Verdict; byGuard?: boolean } | undefined): boolean {
  return isWrong(check?.verdict) && !check?.byGuard;
}

/** Agents with the same finding share one entry. Which transcript holds a call makes no difference. */
export class FindingList {
  readonly #bySameness = new Map<string, Finding>();

  add(findings: readonly Finding[], source?: string): this {
    for (const finding of findings) {
      const { agentIds, extraCost, named, culprit, ...rest } = finding;
      const rungs = [named, culprit].map((rung) => (rung?.source === "call" ? [rung.value, rung.key] : rung));
      const sum = entryOf(this.#bySameness, JSON.stringify([rest, extraCost?.comparedWith, rungs]), () => ({
        ...finding,
        agentIds: [],
        extraCost: extraCost && { ...extraCost, usd: 0 },
      }));
      for (const id of agentIds) sum.agentIds.push(id);
      if (sum.extraCost) sum.extraCost.usd += extraCost?.usd ?? 0;
      if (source !== undefined) addSource(sum, source, agentIds.length);
    }
    return this;
  }

  merged(): Finding[] {
    return sortBy([...this.#bySameness.values()], (finding) => [
      finding.subject === "model" ? 0 : 1,
      -(finding.extraCost?.usd ?? 0),
    ]);
  }
}

function addSource(finding: Finding, source: string, agents: number): void {
  finding.sources ??= [];
  const known = finding.sources.find((each) => each.source === source);
  if (known) known.agents += agents;
  else finding.sources.push({ source, agents });
}
