export const VERDICTS = ["match", "overridden", "default", "mismatch", "unknown"] as const;

export const CAUSES = [
  "call",
  "hook",
  "env-first",
  "forced",
  "served-other",
  "switched",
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
