import { distinct, median, sumBy } from "../../base/lists.js";
import { BUILT_INS } from "../../verdict/built-ins.js";
import type { Run } from "../../verdict/session-record.js";
import { handBacksOf } from "../hand-back.js";
import type { Advice, Fix } from "../schema.js";
import { instructionFix, ownDefinitionOf } from "./fixes.js";
import { byType, type Plan, type Runs } from "./plan.js";

const LONG_TOKENS = 2000;
/** A few lines and a path. */
const SHORT_TOKENS = 200;

/** For reports that the parent pays for again on every later request. */
export function handBackAdvice(runs: readonly Run[], plan: Plan): Advice[] {
  const handBacks = new Map(
    distinct(runs.map((run) => run.session)).flatMap(({ log }) => [
      ...handBacksOf(log.agents, plan.prices, (agent) => plan.requestsOf(agent)),
    ]),
  );
  const long = runs.filter(({ log }) => log.type !== null && (handBacks.get(log)?.tokens ?? 0) >= LONG_TOKENS);
  return byType(long).flatMap((group): Advice[] => {
    const sizes = group.flatMap(({ log }) => handBacks.get(log) ?? []);
    const savingUsd = sumBy(sizes, ({ tokens, costUsd }) => costUsd * (1 - SHORT_TOKENS / tokens));
    if (!plan.isWorthwhile(savingUsd) || ownDefinitionOf(group[0])?.answersInFile) return [];
    const tokens = Math.round(median(sizes.map((size) => size.tokens)) ?? 0);
    const costUsd = sumBy(sizes, (size) => size.costUsd);
    const { type } = group[0].log;
    const { tools, disallowedTools } = ownDefinitionOf(group[0]) ?? {};
    const needsWriteTool = tools?.includes("Write") === false || disallowedTools?.includes("Write") === true;
    return [
      { kind: "hand-back", type, runs: group.length, savingUsd, fix: fixFor(group), tokens, costUsd, needsWriteTool },
    ];
  });
}

function fixFor(runs: Runs): Fix {
  const [run] = runs;
  const definition = ownDefinitionOf(run);
  const toFile = "write long results to a file, and answer with its path and a few lines";
  if (definition) return { action: "append", file: definition.place.file, line: null, text: `Always ${toFile}.` };
  const isReadOnly = BUILT_INS.get(run.log.type)?.disallowedTools?.includes("Write");
  const request = isReadOnly ? "answer in a few lines, with paths in place of quotations" : toFile;
  return instructionFix(runs, `Tell ${run.log.type} agents to ${request}.`);
}
