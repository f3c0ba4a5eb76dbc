import type { Advice, Fix } from "../../insight/schema.js";
import { type Document, type Item, note, section, type ViewOptions } from "../document.js";
import { count, located, modelName, modelNames, percent, sentences, shortList, tokens, usd } from "./units.js";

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
    `${count(runs, "report")} of about ${tokens(size)} tokens stayed in the parent's prompt, which paid about ${usd(costUsd)} to carry ${runs === 1 ? "it" : "them"}.${needsWriteTool ? " Give it the Write tool too." : ""}`,
  ],
  batch: ({ runs, startupUsd, workUsd }) => [
    "launch fewer, larger agents",
    `${count(runs, "agent")} cost more to start (${usd(startupUsd)}) than to work (${usd(workUsd)}). Batch such tasks, or do them in the main conversation; the saving is an upper bound.`,
  ],
};

const FIX_WORDS: Record<Fix["action"], (file: string) => string> = {
  create: (file) => `Create ${file}:`,
  "add-field": (file) => `Add to the front matter of ${file}:`,
  "add-setting": (file) => `Add to ${file}:`,
  "add-variable": (file) => `Add under "env" in ${file}:`,
  append: (file) => `Add at the end of ${file}:`,
  replace: (file) => `Change ${file} to:`,
};

function adviceItem(advice: Advice, options: ViewOptions): Item {
  const [title, evidence] = (ADVICE_WORDS[advice.kind] as (advice: Advice) => [string, string])(advice);
  const { fix, savingUsd } = advice;
  return {
    kind: "item",
    title: `Save about ${usd(savingUsd)}: ${title}`,
    lines: [evidence, FIX_WORDS[fix.action](located(fix, options))],
    code: fix.action === "create" ? fix.text.split("\n") : [fix.text],
  };
}

export function adviceSection(advice: readonly Advice[], scope: string, options: ViewOptions): Document {
  const hidden = advice.length - MOST_SHOWN;
  const stacking = sentences(
    advice.length > 1 && "These add up: no saving is counted twice.",
    hidden > 0 && `--json has ${hidden} more.`,
  );
  return section(`What to change (estimates for ${scope})`, [
    ...(stacking ? [note(stacking)] : []),
    ...advice.slice(0, MOST_SHOWN).map((each) => adviceItem(each, options)),
  ]);
}
