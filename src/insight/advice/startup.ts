import { entryOf, groupBy, isPresent, largest, shareOf, sumBy } from "../../base/lists.js";
import { definitionOf } from "../../config/lookup.js";
import type { Request } from "../../model/request.js";
import { cacheWrites } from "../../model/tokens.js";
import { costWithin } from "../../spend/charge.js";
import type { PriceList } from "../../spend/price-list.js";
import type { Run } from "../../verdict/session-record.js";
import type { WeighedPart } from "../anatomy.js";
import { partsOfKinds, sharedPrefixTokens, startupTokens, toolsGiven, toolsUsed } from "../anatomy.js";
import type { PricedRun } from "../priced-run.js";
import type { Advice, Fix } from "../schema.js";
import { ownDefinitionOf, Site } from "./fixes.js";
import type { Choices, LoadKind } from "./plan.js";
import { Amount, lifetimeKeyOf, type Plan, typeKeyOf } from "./plan.js";

/** general-purpose has to keep every tool, so a leaner agent is offered beside it. */
const LEAN_AGENT = "lean-worker";
const LARGE_SHARE = 0.15;
/** An empty list would be no restriction. */
const FEWEST_TOOLS = ["Read"];

/** Something in the first prompt: its tokens over all runs that had it, and what carrying it cost. */
interface Load {
  runs: number;
  tokens: number;
  usd: Amount;
}

interface Sums {
  site: Site;
  runs: number;
  startupTokens: number;
  used: Set<string>;
  tools: Map<string, Load>;
  instructions: Load;
}

const noLoad = (): Load => ({ runs: 0, tokens: 0, usd: new Amount() });

/** For what is loaded before the work begins: tools that no run used, and CLAUDE.md. */
export class StartupAdviser {
  readonly #sums = new Map<string, Sums>();

  add(runs: readonly PricedRun[], plan: Plan): void {
    for (const run of runs.filter(isConfigurable)) {
      const create = (): Sums => ({
        site: new Site(run),
        runs: 0,
        startupTokens: 0,
        used: new Set(),
        tools: new Map(),
        instructions: noLoad(),
      });
      const sums = entryOf(this.#sums, typeKeyOf(run), create);
      sums.site.add(run);
      sums.runs++;
      sums.startupTokens += startupTokens(run.whole);
      for (const tool of toolsUsed(run.whole)) sums.used.add(tool);

      const key = lifetimeKeyOf(run);
      const carry = (kind: LoadKind, loadOf: (part: WeighedPart) => Load): void => {
        const parts = partsOfLoad(run, kind);
        const length = sumBy(parts, (part) => part.tokens);
        if (length === 0) return;
        const [asRun, otherwise] = plan.bothWays(run.log, (requests) => loadCost(run, kind, requests, plan));
        for (const [load, own] of groupBy(parts, loadOf)) {
          const tokens = sumBy(own, (part) => part.tokens);
          load.runs++;
          load.tokens += tokens;
          load.usd.add(key, (asRun * tokens) / length, (otherwise * tokens) / length);
        }
      };
      carry("tools", ({ name }) => entryOf(sums.tools, name, noLoad));
      carry("instructions", () => sums.instructions);
    }
  }

  finish(choices: Choices): Advice[] {
    return [...this.#sums].flatMap(([key, sums]) => {
      const tools = toolsAdvice(sums, choices);
      const claudeMd = claudeMdAdvice(sums, choices, tools?.fix);
      const toolTokens = sumBy(sums.tools.values(), (load) => load.tokens / load.runs);
      choices.startupCut.set(key, {
        tools: Math.min(1, shareOf(tools?.tokens ?? 0, toolTokens)),
        instructions: claudeMd ? 1 : 0,
      });
      return [tools, claudeMd].filter(isPresent);
    });
  }
}

function partsOfLoad({ whole }: Run, kind: LoadKind): WeighedPart[] {
  return kind === "tools" ? toolsGiven(whole) : partsOfKinds(whole, ["instructions"]);
}

/** What a run's tools or instructions cost in some of its requests. */
export function loadCost(run: Run, kind: LoadKind, requests: readonly Request[], plan: Plan): number {
  const ratio = plan.tokenRatioOf(run.log);
  const offset = kind === "tools" ? 0 : sharedPrefixTokens(run.whole);
  const length = sumBy(partsOfLoad(run, kind), (part) => part.tokens);
  return spanCost(requests, offset * ratio, length * ratio, plan.prices);
}

/** A prompt is read from the cache up to some point, and written from there: a span costs by where it lies. */
function spanCost(requests: readonly Request[], offset: number, length: number, prices: PriceList): number {
  const overlap = (from: number, size: number): number =>
    Math.max(0, Math.min(offset + length, from + size) - Math.max(offset, from));
  return sumBy(requests, (request) => {
    const { tokens } = request;
    const writes = cacheWrites(tokens);
    const written = shareOf(overlap(tokens.cacheRead, writes), writes);
    const span = {
      input: overlap(tokens.cacheRead + writes, tokens.input),
      cacheWrite5m: tokens.cacheWrite5m * written,
      cacheWrite1h: tokens.cacheWrite1h * written,
      cacheRead: overlap(0, tokens.cacheRead),
    };
    return costWithin(request, span, prices);
  });
}

function isConfigurable(run: Run): boolean {
  const { log, session } = run;
  if (log.isFork) return false;
  if (ownDefinitionOf(run)) return !log.isBuiltIn;
  return log.type === "general-purpose" && log.launch.via === "call" && !definitionOf(LEAN_AGENT, session.config);
}

function fixFor(site: Site, key: string, value: string): Fix {
  const definition = ownDefinitionOf(site.latest);
  if (definition) return site.fieldFix(definition, key, value);
  const description = "Use in place of general-purpose when its tools are enough.";
  return site.definitionFix({ name: LEAN_AGENT, description, [key]: value }, "Do the task, then report briefly.");
}

function toolsAdvice(
  { site, runs, tools, ...sums }: Sums,
  choices: Choices,
): Extract<Advice, { kind: "tools" }> | null {
  const used = [...sums.used].sort();
  const kept = used.length > 0 ? used : FEWEST_TOOLS;
  const definition = ownDefinitionOf(site.latest);
  // The definition may have been cut down since the run.
  const isGivenToday = (name: string): boolean =>
    !definition?.disallowedTools.includes(name) && (definition?.tools?.some((entry) => grants(entry, name)) ?? true);
  const unused = [...tools].filter(([name]) => !kept.includes(name) && isGivenToday(name)).map(([, load]) => load);
  const savingUsd = sumBy(unused, ({ usd }) => usd.under(choices));
  if (savingUsd < choices.smallestSaving) return null;

  // An entry such as `Agent(reader)` says more than the bare name does.
  const entries = kept.map((name) => definition?.tools?.find((entry) => entry.startsWith(`${name}(`)) ?? name);
  const tokens = Math.round(
    shareOf(
      sumBy(unused, (load) => load.tokens),
      largest(unused.map((load) => load.runs)) ?? 0,
    ),
  );
  const fix = fixFor(site, "tools", entries.join(", "));
  return { kind: "tools", type: site.latest.log.type, runs, savingUsd, fix, given: tools.size, used, tokens };
}

function grants(entry: string, tool: string): boolean {
  const name = entry.replace(/\(.*|(__)?\*$/g, "");
  return tool === name || tool.startsWith(`${name}__`);
}

function claudeMdAdvice(
  sums: Sums,
  choices: Choices,
  toolsFix: Fix | undefined,
): Extract<Advice, { kind: "claude-md" }> | null {
  const { site, runs, instructions } = sums;
  const share = shareOf(instructions.tokens, sums.startupTokens);
  const savingUsd = instructions.usd.under(choices);
  if (share < LARGE_SHARE || savingUsd < choices.smallestSaving) return null;
  if (!site.has("omitClaudeMd") || ownDefinitionOf(site.latest)?.omitsClaudeMd) return null;
  const fix: Fix =
    toolsFix?.action === "create"
      ? { ...toolsFix, action: "add-field", text: "omitClaudeMd: true" }
      : fixFor(site, "omitClaudeMd", "true");
  const tokens = Math.round(instructions.tokens / instructions.runs);
  return { kind: "claude-md", type: site.latest.log.type, runs, savingUsd, fix, tokens, share };
}
