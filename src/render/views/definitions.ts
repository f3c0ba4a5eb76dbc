import type { SkippedFile } from "../../config/types.js";
import type { AgentType, Definitions } from "../../results/definitions.js";
import { DESCRIPTION_TOKEN_LIMIT, type Problem } from "../../verdict/lint.js";
import { type Document, headline, type Item, note, section, table, type ViewOptions } from "../document.js";
import { warningNotes } from "../words/notes.js";
import { count, located, modelName, NOTHING, shortList, shortPath, tokenCell, whole } from "../words/units.js";

const SKIP_WORDS: Record<SkippedFile["reason"], (detail: string | null) => string> = {
  "no-front-matter": () => "Claude Code skips it: it has no front matter.",
  "late-front-matter": () => "Claude Code skips it: its --- is not on line 1. Delete what stands before that.",
  "broken-yaml": (detail) => `Claude Code skips it: its YAML is broken (${detail}).`,
  "no-name": () => "Claude Code skips it: it has no name. Add one.",
  "bad-name": (name) => `Claude Code skips it: a name may not hold ":" or start with "-", and this one is "${name}".`,
  "no-description": () => "Claude Code skips it: it has no description. Add one.",
  unreadable: (detail) => `subcost cannot read it: ${detail}.`,
};

function problemSentence(problem: Problem, options: ViewOptions): string {
  switch (problem.kind) {
    case "skipped":
      return SKIP_WORDS[problem.reason](problem.detail);
    case "misspelled-field":
      return `Claude Code ignores the field "${problem.field}". Write "${problem.suggestion}".`;
    case "unknown-field":
      return `subcost does not know the field "${problem.field}". Claude Code ignores it, unless it is a new one.`;
    case "unknown-model":
      return `"${problem.value}" is no model that subcost knows. ${problem.suggestion ? `Did you mean "${problem.suggestion}"?` : "If it is right, give it a price in subcost.config.json."}`;
    case "unknown-effort":
      return `"${problem.value}" is no effort level that subcost knows.${problem.suggestion ? ` Did you mean "${problem.suggestion}"?` : ""}`;
    case "hidden":
      return `This ${problem.name} is hidden by ${located(problem.by, options)}, and never runs here.`;
    case "duplicate":
      return `${located(problem.by, options)} is also named ${problem.name}, and Claude Code loads only one of them. Rename one.`;
    case "defeated":
      return `"model: ${problem.value}" is defeated by ${problem.by} in ${problem.at ? located(problem.at, options) : "this shell"}: it will run on ${modelName(problem.runsOn ?? "the main model")}.`;
    case "long-descriptions":
      return `Together the descriptions are an estimated ${whole(problem.tokens)} tokens, past ${whole(DESCRIPTION_TOKEN_LIMIT)}. Every session carries them: shorten the longest.`;
  }
}

function problemItems(problems: readonly Problem[], severity: Problem["severity"], options: ViewOptions): Item[] {
  return problems
    .filter((problem) => problem.severity === severity)
    .map((problem) => ({
      kind: "item",
      title: problem.location ? located(problem.location, options) : "All definitions",
      tone: severity === "problem" ? "bad" : undefined,
      lines: [problemSentence(problem, options)],
    }));
}

function toolsText({ tools, disallowedTools }: AgentType): string {
  const granted = tools ? shortList(tools, 6) || "none" : "all";
  return disallowedTools.length > 0 ? `${granted} but ${shortList(disallowedTools)}` : granted;
}

function typeTable(title: string, agents: readonly AgentType[], options: ViewOptions): Document {
  const wrap = { to: 12, by: "wrap" } as const;
  const rows = table<AgentType>(
    [
      { title, shrink: { to: 17, by: "wrap" }, cell: ({ name }) => name },
      {
        title: "Model",
        shrink: { to: 22, by: "wrap" },
        cell: ({ model }) => `${modelName(model.runsOn ?? "main model")} (${model.source})`,
      },
      {
        title: "Effort",
        shrink: wrap,
        cell: ({ effort }) => (effort.value ? `${effort.value} (${effort.source})` : "default"),
      },
      { title: "Tools", shrink: wrap, cell: toolsText },
      { title: "Startup", isNumeric: true, cell: (agent) => tokenCell(agent.medianStartupTokens) },
      agents.some(({ file }) => file) && {
        title: "File",
        dropRank: 1,
        dropsBelow: true,
        cell: ({ file }) => ({ text: shortPath(file ?? "", options), tone: "dim" }),
      },
    ],
    agents,
  );
  return agents.length > 0 ? [rows] : [];
}

export function definitionsView(value: Definitions, options: ViewOptions): Document {
  const { agents, countByModel, problems, version, mainModel } = value;
  const real = problemItems(problems, "problem", options);
  const counts = countByModel.map(({ model, count: amount }) => `${whole(amount)} on ${model ?? "the main model"}`);
  const assumed = `${version ? `Claude Code ${version}` : "the newest Claude Code"}${mainModel ? ` on ${modelName(mainModel)}` : ""}`;
  const hasProblems = real.length + value.warnings.length > 0;
  return [
    headline(
      `${count(agents.length, "agent type")}: ${counts.join(", ")}. ${hasProblems ? count(real.length + value.warnings.length, "problem") : "No problems"}.`,
    ),
    note(`For ${assumed}, when the call names no model. --build and --main-model try others.`),
    ...typeTable(
      "Definition",
      agents.filter(({ file }) => file),
      options,
    ),
    ...typeTable(
      "Built-in",
      agents.filter(({ file }) => !file),
      options,
    ),
    note(`Startup is the median first prompt in this project's logs (${NOTHING}: no run yet).`),
    ...section("Problems", [...real, ...warningNotes(value.warnings, options)]),
    ...section("Remarks", problemItems(problems, "remark", options)),
  ];
}
