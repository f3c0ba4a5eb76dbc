import type { Advice, Fix } from "../../insight/schema.js";
import { type Document, type Item, note, section, type ViewOptions } from "../document.js";
import { partName } from "./breakdown.js";
import {
  capitalised,
  count,
  located,
  modelName,
  modelNames,
  percent,
  sentences,
  shortList,
  tokens,
  usd,
  whole,
} from "./units.js";

const MOST_SHOWN = 3;

type Wording = {
  [Kind in Advice["kind"]]: (advice: Extract<Advice, { kind: Kind }>) => [title: string, evidence: string];
};

const ADVICE_WORDS: Wording = {
  model: ({ type, runs, ran, costUsd, suggested, options }) => [
    `run ${type} on ${suggested}`,
    `Nothing names a model, so ${count(runs, "run")} took the parent's ${modelNames(ran)}, for about ${usd(costUsd)}. The same text ` +
      `costs about ${options.map((option) => `${usd(option.costUsd)} on ${modelName(option.model)}`).join(" or ")}. ` +
      "That is price, not quality.",
  ],
  tools: ({ type, runs, given, used, tokens: weight, fix }) => [
    `give ${type} only the tools it uses`,
    sentences(
      `In ${count(runs, "run")} it used ${used.length > 0 ? `only ${shortList(used, 4)}` : "none"} of ${count(given, "tool")}; the rest put about ${tokens(weight)} tokens into every request.`,
      fix.action === "create" && "Ask for this leaner agent where those are enough.",
    ),
  ],
  "claude-md": ({ type, tokens: weight, share }) => [
    `start ${type} without CLAUDE.md`,
    `CLAUDE.md and memory files are about ${tokens(weight)} tokens, ${percent(share)} of its startup. Keep them if it needs their rules.`,
  ],
  "cache-lifetime": ({ type, runs, lifetime }) => [
    `${lifetime === "1h" ? "use a one-hour cache" : "go back to a five-minute cache"} for ${type ?? "subagents"}`,
    `Replayed with their real gaps, ${count(runs, "run")} ${lifetime === "1h" ? "lost more to expired caches than one-hour writes would cost" : "paid more for one-hour writes than they saved"}.`,
  ],
  "hand-back": ({ type, runs, tokens: size, costUsd, needsWriteTool }) => [
    `have ${type} answer briefly`,
    `${count(runs, "answer")} of about ${tokens(size)} tokens stayed in the parent's prompt, which paid about ${usd(costUsd)} to carry ${runs === 1 ? "it" : "them"}.${needsWriteTool ? " Give it the Write tool too." : ""}`,
  ],
  batch: ({ runs, startupUsd, workUsd }) => [
    "launch fewer, larger agents",
    `${count(runs, "agent")} cost more to start than to work: about ${usd(startupUsd)} against ${usd(workUsd)}, once any other change here is made. Batch such tasks, or do them in the main conversation; the saving is an upper bound.`,
  ],
  compact: ({ runs, window, compactions, largestPrompt, options }) => [
    `compact at ${tokens(window)} tokens`,
    sentences(
      `Every request reads the whole conversation again, and ${count(runs, "conversation")} grew to as much as ${tokens(largestPrompt)} tokens.`,
      `Replayed with this window, that takes ${count(compactions, "compaction")}, and each loses detail.`,
      ...options
        .slice(1)
        .map(
          (option) =>
            `At ${tokens(option.window)}, ${whole(option.compactions)} would save about ${usd(option.savingUsd)}.`,
        ),
    ),
  ],
  breaks: ({ breaks, tokens: size, costUsd, savingUsd }) => [
    "compact or start afresh before a long break",
    sentences(
      `The main conversation's cache expired over ${count(breaks, "break")}, and writing a prompt of ${breaks > 1 ? "typically " : ""}${tokens(size)} tokens again cost about ${usd(costUsd)}.`,
      savingUsd < costUsd && "Compacting earlier takes some of that away.",
      "Use /compact or /clear before you leave; the saving is an upper bound.",
    ),
  ],
  "tool-results": ({ part, costUsd, calls, tokens: size }) => [
    `look at ${partName(part)}`,
    `${count(calls, "call")} returned about ${tokens(size)} tokens on average, and carrying that cost about ${usd(costUsd)}. Ask for less at a time, or leave it to a subagent.`,
  ],
};

const FIX_WORDS: Record<Exclude<Fix["action"], "none">, (file: string) => string> = {
  create: (file) => `Create ${file}:`,
  "add-field": (file) => `Add to the front matter of ${file}:`,
  "add-setting": (file) => `Add to ${file}:`,
  "add-variable": (file) => `Add under "env" in ${file}:`,
  append: (file) => `Add at the end of ${file}:`,
  replace: (file) => `Change ${file} to:`,
  "edit-script": (name) => `Add to the options of each agent() call in the script of the workflow ${name}:`,
};

function wordsOf(advice: Advice): [title: string, evidence: string] {
  return (ADVICE_WORDS[advice.kind] as (advice: Advice) => [string, string])(advice);
}

export function adviceTitle(advice: Advice): string {
  return wordsOf(advice)[0];
}

function adviceItem(advice: Advice, options: ViewOptions): Item {
  const [what, evidence] = wordsOf(advice);
  const { fix, savingUsd } = advice;
  const title = savingUsd > 0 ? `Save about ${usd(savingUsd)}: ${what}` : capitalised(what);
  if (fix.action === "none") return { kind: "item", title, lines: [evidence] };
  const file = fix.isElsewhere ? `${located(fix, options)} on the machine where it ran` : located(fix, options);
  const code = fix.action === "create" ? fix.text.split("\n") : [fix.text];
  return { kind: "item", title, lines: [evidence, FIX_WORDS[fix.action](file)], code };
}

export function adviceSection(advice: readonly Advice[], scope: string, options: ViewOptions): Document {
  const shown = options.listsAll || options.isPage ? advice : advice.slice(0, MOST_SHOWN);
  const hidden = advice.length - shown.length;
  const savings = shown.filter(({ savingUsd }) => savingUsd > 0).length;
  return section(`What to change (estimates for ${scope}${savings > 1 ? "; no saving counts twice" : ""})`, [
    ...shown.map((each) => adviceItem(each, options)),
    ...(hidden > 0 ? [note(`--all lists ${hidden} more.`)] : []),
  ]);
}
