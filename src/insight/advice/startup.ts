import { entryOf, shareOf, sumBy } from "../../base/lists.js";
import { definitionOf } from "../../config/lookup.js";
import type { Request } from "../../model/request.js";
import type { AgentLog } from "../../model/session.js";
import { cacheWrites } from "../../model/tokens.js";
import { costWithin } from "../../spend/charge.js";
import { tokenRatio } from "../../spend/reprice.js";
import type { Run } from "../../verdict/session-record.js";
import type { Fix } from "../schema.js";
import { definitionFix, fieldFix, ownDefinitionOf, type Spot } from "./fixes.js";
import type { Cut, Plan } from "./plan.js";
import type { Site } from "./sums.js";

/** general-purpose has to keep every tool, so a leaner agent is offered beside it. */
const LEAN_AGENT = "lean-worker";

/** Whether a definition could make its first prompt smaller. */
export function isConfigurable(run: Run): boolean {
  const { log, session } = run;
  if (log.isFork) return false;
  if (ownDefinitionOf(run)) return !log.isBuiltIn;
  return log.type === "general-purpose" && log.launch.via === "call" && !definitionOf(LEAN_AGENT, session.config);
}

export function startupFix(site: Site, field: Spot | undefined, key: string, value: string): Fix {
  if (field) return fieldFix(field, key, value);
  const description = "Use in place of general-purpose when its tools are enough.";
  return definitionFix(site, { name: LEAN_AGENT, description, [key]: value }, "Do the task, then report briefly.");
}

/** Enters the cut in the plan, and returns what its whole stretch cost. */
export function takeCut(plan: Plan, agent: AgentLog, cut: Cut): number {
  entryOf(plan.cuts, agent, () => []).push(cut);
  return stretchCost(plan, agent, cut, plan.requestsOf(agent));
}

/** What the plan's cuts save in some of an agent's requests. */
export function savedByCuts(plan: Plan, agent: AgentLog, requests: readonly Request[]): number {
  return sumBy(plan.cuts.get(agent) ?? [], (cut) => cut.share * stretchCost(plan, agent, cut, requests));
}

/** A prompt is read from the cache up to some point, and written from there: a stretch costs by where it lies. */
function stretchCost(plan: Plan, agent: AgentLog, cut: Cut, requests: readonly Request[]): number {
  const ratio = tokenRatio(agent.requests[0]?.model ?? "", plan.requestsOf(agent)[0]?.model ?? "", plan.prices);
  const [start, end] = [cut.offset * ratio, (cut.offset + cut.tokens) * ratio];
  const overlap = (from: number, size: number): number =>
    Math.max(0, Math.min(end, from + size) - Math.max(start, from));
  return sumBy(requests, (request) => {
    const { tokens } = request;
    const writes = cacheWrites(tokens);
    const written = shareOf(overlap(tokens.cacheRead, writes), writes);
    const stretch = {
      input: overlap(tokens.cacheRead + writes, tokens.input),
      cacheWrite5m: tokens.cacheWrite5m * written,
      cacheWrite1h: tokens.cacheWrite1h * written,
      cacheRead: overlap(0, tokens.cacheRead),
    };
    return costWithin(request, stretch, plan.prices);
  });
}
