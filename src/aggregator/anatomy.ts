import { distinct, flatMap, groupBy, sortBy, sumBy } from "../base/lists.js";
import type { Anatomy, ToolUse } from "../model/advice-schema.js";
import { promptSize, tokensIn } from "../model/request.js";
import type { AgentLog, PartKind, PromptPart } from "../model/session.js";

type Part = Anatomy["parts"][number];

/** Past this, the billed prompt holds something that the log does not show, such as an image or history. */
const LARGEST_STRETCH = 2;
const ORDER: readonly PartKind[] = ["system", "tool", "mcpTool", "instructions", "listing", "task"];

export interface WeighedPart extends PromptPart {
  tokens: number;
}

export function startupTokens({ requests: [first] }: AgentLog): number {
  return first ? promptSize(first.tokens) : 0;
}

/** The logged parts of the first prompt in tokens. They fill the billed prompt only when the build logs them all. */
function weighParts(agent: AgentLog): WeighedPart[] {
  const parts = agent.inheritsHistory || agent.isFork ? [] : agent.sizes.promptParts;
  const stretch = startupTokens(agent) / tokensIn(sumBy(parts, (part) => part.chars));
  const has = (...kinds: PartKind[]): boolean => parts.some((part) => kinds.includes(part.kind));
  const isComplete = has("system") && has("tool", "mcpTool") && stretch <= LARGEST_STRETCH;
  const scale = isComplete ? stretch : Math.min(stretch, 1);
  return parts.map(({ kind, name, chars }) => ({ kind, name, chars, tokens: tokensIn(chars) * scale }));
}

export function partsOfKinds(agent: AgentLog, kinds: readonly PartKind[]): WeighedPart[] {
  return agent.sizes.promptParts.some((part) => kinds.includes(part.kind))
    ? weighParts(agent).filter((part) => kinds.includes(part.kind))
    : [];
}

/** What stands before the messages, and so is the same for every agent of a type. */
export function sharedPrefixTokens(agent: AgentLog): number {
  return sumBy(partsOfKinds(agent, ["system", "tool", "mcpTool"]), (part) => part.tokens);
}

export function anatomyOf(agent: AgentLog): Anatomy | undefined {
  const weighed = weighParts(agent);
  if (weighed.length === 0 || startupTokens(agent) === 0) return undefined;
  const inOrder = sortBy(weighed, ({ kind }) => [ORDER.indexOf(kind)]);
  const exact = [...groupBy(inOrder, (part) => `${part.kind} ${nameOf(part)}`).values()].map((group): Part => {
    const [{ kind }] = group;
    const tokens = sumBy(group, (part) => part.tokens);
    return { kind: kind === "tool" ? "tools" : kind === "mcpTool" ? "mcpTools" : kind, name: nameOf(group[0]), tokens };
  });
  const unattributed = startupTokens(agent) - sumBy(exact, (part) => part.tokens);
  const parts = roundKeepingSum([...exact, { kind: "unattributed", name: null, tokens: unattributed }]);
  const tokensOf = (...kinds: Part["kind"][]): number => sumBy(parts, (p) => (kinds.includes(p.kind) ? p.tokens : 0));
  return {
    system: tokensOf("system"),
    tools: tokensOf("tools"),
    mcpTools: tokensOf("mcpTools"),
    instructions: tokensOf("instructions"),
    other: tokensOf("listing", "task", "unattributed"),
    parts,
  };
}

function nameOf({ kind, name }: PromptPart): string | null {
  return kind === "mcpTool"
    ? (name.split("__")[1] ?? name)
    : kind === "instructions" || kind === "listing"
      ? name
      : null;
}

function roundKeepingSum(parts: readonly Part[]): Part[] {
  let sum = 0;
  const rounded = parts.map((part) => {
    const before = Math.round(sum);
    sum += part.tokens;
    return { ...part, tokens: Math.round(sum) - before };
  });
  return rounded.filter((part) => part.tokens > 0);
}

export function toolsGiven(agent: AgentLog): WeighedPart[] {
  return partsOfKinds(agent, ["tool", "mcpTool"]);
}

export function toolsUsed(agent: AgentLog): string[] {
  return distinct(flatMap(agent.requests, (request) => request.tools));
}

export function toolUseOf(agent: AgentLog): ToolUse {
  const [given, used] = [toolsGiven(agent), toolsUsed(agent)];
  if (given.length === 0) return { given: null, used, unusedTokens: null };
  const unusedTokens = Math.round(sumBy(given, (tool) => (used.includes(tool.name) ? 0 : tool.tokens)));
  return { given: given.map((tool) => tool.name), used, unusedTokens };
}
