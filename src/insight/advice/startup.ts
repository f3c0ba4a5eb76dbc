import { distinct, median, memoize, shareOf, sumBy } from "../../base/lists.js";
import type { AgentLog } from "../../logs/types.js";
import { promptSize } from "../../model/tokens.js";
import { definitionOf } from "../../verdict/judge.js";
import type { Run } from "../../verdict/session-record.js";
import { sharedPrefixTokens, startupTokens, tokensOfParts, toolsGiven, toolsUsed } from "../anatomy.js";
import type { Advice, Fix } from "../schema.js";
import { definitionFix, fieldFix, ownDefinitionOf } from "./fixes.js";
import { byType, type Plan, type Runs, withoutSpan } from "./plan.js";

/** general-purpose has to keep every tool, so a leaner agent is offered beside it. */
const LEAN_AGENT = "lean-worker";
const LARGE_SHARE = 0.15;
/** An empty list would be no restriction. */
const FEWEST_TOOLS = ["Read"];

/** For what is loaded before the work begins: tools that no run used, and CLAUDE.md. */
export function startupAdvice(runs: readonly Run[], plan: Plan): Advice[] {
  return byType(runs.filter(isConfigurable)).flatMap((group) => {
    const tools = toolsAdvice(group, plan);
    return [tools, claudeMdAdvice(group, plan, tools?.fix)].filter((advice) => advice !== null);
  });
}

function isConfigurable(run: Run): boolean {
  const { log, session } = run;
  if (log.isFork) return false;
  if (ownDefinitionOf(run)) return !log.isBuiltIn;
  return log.type === "general-purpose" && log.launch.via === "call" && !definitionOf(LEAN_AGENT, session.judge.config);
}

function fixFor(runs: Runs, key: string, value: string): Fix {
  const definition = ownDefinitionOf(runs[0]);
  if (definition) return fieldFix(definition, key, value);
  const description = "Use in place of general-purpose when its tools are enough.";
  return definitionFix(runs, { name: LEAN_AGENT, description, [key]: value }, "Do the task, then report briefly.");
}

function toolsAdvice(runs: Runs, plan: Plan): Advice | null {
  const used = distinct(runs.flatMap((run) => toolsUsed(run.log)));
  const kept = used.length > 0 ? used : FEWEST_TOOLS;
  const definition = ownDefinitionOf(runs[0]);
  // The definition may have been cut down since the run.
  const isGivenToday = (name: string): boolean =>
    !definition?.disallowedTools.includes(name) && (definition?.tools?.some((entry) => grants(entry, name)) ?? true);
  const unused = memoize((agent: AgentLog): number =>
    sumBy(toolsGiven(agent), ({ name, tokens }) => (!kept.includes(name) && isGivenToday(name) ? tokens : 0)),
  );
  const cut = (agent: AgentLog): number => plan.inPlannedTokens(agent, unused(agent));
  const savingUsd = plan.tryChange(runs, (request, { log }) => withoutSpan(request, 0, cut(log)));
  if (savingUsd === null) return null;

  // An entry such as `Agent(reader)` says more than the bare name does.
  const entries = kept.map((name) => definition?.tools?.find((entry) => entry.startsWith(`${name}(`)) ?? name);
  return {
    kind: "tools",
    type: runs[0].log.type,
    runs: runs.length,
    savingUsd,
    fix: fixFor(runs, "tools", entries.join(", ")),
    given: distinct(runs.flatMap((run) => toolsGiven(run.log).map((tool) => tool.name))).length,
    used,
    tokens: Math.round(median(runs.map((run) => unused(run.log)).filter(Boolean)) ?? 0),
  };
}

function grants(entry: string, tool: string): boolean {
  const name = entry.replace(/\(.*|(__)?\*$/g, "");
  return tool === name || tool.startsWith(`${name}__`);
}

function claudeMdAdvice(runs: Runs, plan: Plan, toolsFix: Fix | undefined): Advice | null {
  const instructions = memoize((agent: AgentLog) => tokensOfParts(agent, ["instructions"]));
  const prefix = memoize(sharedPrefixTokens);
  const share = shareOf(
    sumBy(runs, (run) => instructions(run.log)),
    sumBy(runs, (run) => startupTokens(run.log)),
  );
  if (share < LARGE_SHARE || ownDefinitionOf(runs[0])?.omitsClaudeMd) return null;
  const savingUsd = plan.tryChange(runs, (request, { log }) => {
    // Whatever the plan has taken out of the first prompt was tools, which stand before the instructions.
    const lost =
      plan.inPlannedTokens(log, startupTokens(log)) - promptSize((plan.requestsOf(log)[0] ?? request).tokens);
    const offset = plan.inPlannedTokens(log, prefix(log)) - lost;
    return withoutSpan(request, offset, plan.inPlannedTokens(log, instructions(log)));
  });
  if (savingUsd === null) return null;
  const fix: Fix =
    toolsFix?.action === "create"
      ? { ...toolsFix, action: "add-field", text: "omitClaudeMd: true" }
      : fixFor(runs, "omitClaudeMd", "true");
  const tokens = Math.round(median(runs.map((run) => instructions(run.log))) ?? 0);
  return { kind: "claude-md", type: runs[0].log.type, runs: runs.length, savingUsd, fix, tokens, share };
}
