import { distinct } from "../base/lists.js";
import { isDefinition } from "../config/lookup.js";
import { buildHas } from "../model/builds.js";
import { INHERIT, meets } from "../model/model-names.js";
import type { Evidence } from "../store/evidence-schema.js";

export interface BuiltIn {
  /** The models that its own rule can give, the usual one first. Undefined when it has no rule of its own. */
  rule?(version: string | undefined, parentModel: string | undefined): string[];
  /** Whether a user can ask for it by name. */
  isListed: boolean;
  /** Undefined when it gets every tool that is not disallowed. */
  tools?: string[];
  disallowedTools?: string[];
}

const READ_ONLY = { disallowedTools: ["Edit", "Write"] };

function exploreRule(version: string | undefined, parentModel: string | undefined): string[] {
  if (!buildHas(version, "exploreInherits")) return ["haiku"];
  const isAboveOpus = parentModel !== undefined && (meets(parentModel, "fable") || parentModel.includes("mythos"));
  // The cap does not hold on cloud providers, and a log does not always say who the provider was.
  return isAboveOpus ? ["opus", INHERIT] : [INHERIT];
}

export const BUILT_INS = new Map<string | null, BuiltIn>([
  ["general-purpose", { isListed: true }],
  ["Explore", { isListed: true, rule: exploreRule, ...READ_ONLY }],
  [
    "Plan",
    {
      isListed: true,
      ...READ_ONLY,
      // Which 2.0 build first let it inherit is not known, so both count as the default there.
      rule: (version) => (buildHas(version, "planInherits") ? [INHERIT] : ["sonnet", INHERIT]),
    },
  ],
  ["statusline-setup", { isListed: true, rule: () => ["sonnet"], tools: ["Read", "Edit"] }],
  [
    "claude-code-guide",
    { isListed: true, rule: () => ["haiku"], tools: ["Read", "Grep", "Glob", "WebFetch", "WebSearch"] },
  ],
  ["claude", { isListed: false }],
  ["workflow-subagent", { isListed: false }],
  ["fork", { isListed: false }],
]);

/** The built-in types, and those of some definitions. */
export function typesKnownIn({ agentFiles }: Pick<Evidence, "agentFiles">): string[] {
  return distinct([...agentFiles.filter(isDefinition).map(({ name }) => name), ...BUILT_INS.keys()]);
}
