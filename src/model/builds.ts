import { memoize } from "../base/lists.js";

/** The first Claude Code build with each behaviour. Every rule that depends on the build is here. */
const FIRST_BUILD = {
  planInherits: "2.0.76",
  unnamedInherits: "2.1.0",
  envInheritIsUnset: "2.1.196",
  exploreInherits: "2.1.198",
  metaHoldsCallModel: "2.1.199",
  cacheTtlSetting: "2.1.242",
  envRanksBelowDefinition: "2.1.251",
  force: "2.1.257",
  callEffort: "2.1.292",
  workflowEnv: "2.1.296",
  subagentEffortEnv: "2.1.316",
  metaHoldsResolvedModel: "2.1.330",
  metaMarksUnnamedModel: "2.1.358",
} as const;

const rankOf = memoize((version: string): number => {
  const [, major, minor, patch] = /^(\d+)\.(\d+)\.(\d+)/.exec(version) ?? [];
  return patch === undefined ? Number.POSITIVE_INFINITY : (Number(major) * 1e4 + Number(minor)) * 1e6 + Number(patch);
});

/** A build that is not known counts as the newest. */
export function buildHas(version: string | undefined, behaviour: keyof typeof FIRST_BUILD): boolean {
  return rankOf(version ?? "") >= rankOf(FIRST_BUILD[behaviour]);
}
