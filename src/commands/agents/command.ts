import { SubcostError } from "../../base/errors.js";
import { groupBy, partition, sortBy } from "../../base/lists.js";
import { CONFIG_FLAGS, EXPECT_FLAG } from "../../guard/policy-flags.js";
import type { SkippedFile } from "../../model/evidence-schema.js";
import { familyOf } from "../../model/model-names.js";
import type { ColumnOf, Document, Item, ViewOptions } from "../../table/document.js";
import { headline, note, paragraphs, section, table } from "../../table/document.js";
import {
  cost,
  count,
  countCell,
  located,
  modelName,
  NOTHING,
  shortList,
  shortPath,
  tokenCell,
  tokens,
  whole,
} from "../../table/units.js";
import { expectationText } from "../../table/words/findings.js";
import { warningNotes } from "../../table/words/notes.js";
import { EXIT } from "../command-line.js";
import { type CommandSpec, type FlagsOf, optionsFrom } from "../flags.js";
import { emit } from "../output.js";
import { type AgentType, type Definitions, definitions, problemCountOf } from "./definitions.js";
import { DESCRIPTION_TOKEN_LIMIT, type Problem } from "./lint.js";

function buildNumber(text: string): string {
  if (!/^\d+\.\d+\.\d+$/.test(text)) throw new SubcostError("Give a version such as 2.1.358.");
  return text;
}

export const agentsCommand: CommandSpec = {
  name: "agents",
  summary: "what each definition will run on, before anything is spent",
  description:
    "Every agent type in reach of this project, the model and effort it will get, and what Claude Code passes over in silence.",
  flags: [
    {
      usage: "--build <version>",
      description: "the Claude Code build to assume, in place of the latest log's",
      parse: buildNumber,
    },
    { usage: "--main-model <model>", description: "the main model to assume, in place of the latest log's" },
    { usage: "--check", description: "exit 1 when there is a problem, or an expectation would not be met" },
    EXPECT_FLAG,
    ...CONFIG_FLAGS,
  ],
  formats: ["table", "json", "markdown", "csv"],
  examples: ["subcost agents --check", "subcost agents --build 2.1.250 --main-model sonnet"],
  async run(flags: FlagsOf<{ build?: string; mainModel?: string; check?: boolean }>): Promise<void> {
    const value = await definitions({ ...optionsFrom(flags), version: flags.build });
    if (flags.check && problemCountOf(value) > 0) process.exitCode = EXIT.checkFailed;
    const views = { document: definitionsView, besideCsv: problemsView };
    await emit(value, { ...views, csv: (formats) => formats.definitionsCsv }, flags);
  },
};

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
      return problem.severity === "remark"
        ? "It is no definition, and Claude Code passes over it."
        : SKIP_WORDS[problem.reason](problem.detail);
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
    case "unexpected":
      if (problem.movedTo) return `Where the plugin runs, the guard moves it to ${modelName(problem.movedTo)}.`;
      return `${problem.name} will run on ${modelName(problem.runsOn ?? "the main model, whichever that is")}, and you expect ${expectationText(problem.expected)}.`;
    case "cut-short":
      return `Claude Code ends the front matter at the --- in "${problem.field}", and loses the fields below it. Take those dashes out.`;
    case "ignored-settings":
      return "Claude Code drops this whole file for a comment, a stray comma or a value of the wrong type on that line. Correct it.";
    case "similar":
      return `Its description is nearly that of ${problem.to}, so Claude cannot choose between them.`;
    case "long-descriptions":
      return `Together the descriptions are an estimated ${whole(problem.tokens)} tokens, past ${whole(DESCRIPTION_TOKEN_LIMIT)}. Every session carries them: shorten the longest.`;
  }
}

/** Those that say the same share one entry. A remark names only its first few places. */
function problemItems(problems: readonly Problem[], severity: Problem["severity"], options: ViewOptions): Item[] {
  const chosen = problems.filter((problem) => problem.severity === severity);
  const placeOf = (problem: Problem): string => {
    if (problem.location) return located(problem.location, options);
    return "name" in problem ? problem.name : "All definitions";
  };
  const alike = groupBy(chosen, (problem) => problemSentence(problem, options));
  return [...alike].map(([sentence, group]) => {
    const places = group.map(placeOf);
    const title = shortList(places, severity === "problem" ? places.length : 2);
    return { kind: "item", title, tone: severity === "problem" ? "bad" : undefined, lines: [sentence] };
  });
}

function toolsText({ tools, disallowedTools }: AgentType): string {
  const granted = tools ? shortList(tools, 6) || "none" : "all";
  return disallowedTools.length > 0 ? `${granted} but ${shortList(disallowedTools)}` : granted;
}

function typeTable(title: string, agents: readonly AgentType[], options: ViewOptions): Document {
  const columns: ColumnOf<AgentType>[] = [
    { title, shrink: { to: 17, by: "cut" }, cell: ({ name }) => ({ text: name, staysWhole: true }) },
    { title: "Runs on", shrink: { to: 12, by: "cut" }, cell: ({ model }) => modelName(model.runsOn ?? "main's model") },
    { title: "Named by", fromWidth: 60, cell: ({ model: { source } }) => (source === "parent" ? NOTHING : source) },
    { title: "Effort", fromWidth: 80, cell: ({ effort }) => effort.value ?? NOTHING },
    { title: "Runs", isNumeric: true, cell: ({ runs }) => countCell(runs) },
    { title: "Cost", isNumeric: true, cell: ({ runs, total }) => (runs > 0 ? cost(total, 2) : NOTHING) },
    { title: "Startup", isNumeric: true, fromWidth: 80, cell: (agent) => tokenCell(agent.medianStartupTokens) },
    { title: "Tools", fromWidth: 100, shrink: { to: 12, by: "cut" }, cell: toolsText },
    {
      title: "File",
      fromWidth: 140,
      shrink: { to: 30, by: "wrap" },
      cell: ({ file }) => shortPath(file ?? "", options),
    },
  ];
  return agents.length > 0 ? [table(columns, agents)] : [];
}

/** `41 definitions: 17 on opus, 17 on sonnet, 6 on haiku, 1 with no model.` */
function countsSentence(own: readonly AgentType[]): string {
  const phraseOf = ({ model: { source, runsOn } }: AgentType): string => {
    if (source === "parent") return "with no model";
    return runsOn ? `on ${familyOf(runsOn) ?? runsOn}` : "on main's model";
  };
  const counts = sortBy([...groupBy(own, phraseOf)], ([, alike]) => [-alike.length]);
  const each = counts.map(([phrase, alike]) => `${whole(alike.length)} ${phrase}`);
  return own.length > 0 ? `${count(own.length, "definition")}: ${each.join(", ")}.` : "No definitions of your own.";
}

function unusedSentence({ count: unused, tokens: size }: NonNullable<Definitions["neverLaunched"]>): string | false {
  const listing = `Listing ${unused === 1 ? "it" : "them"} adds an estimated ${tokens(size)} tokens to every prompt that can launch an agent.`;
  return unused > 0 && `${count(unused, "definition")} never ran here. ${listing}`;
}

function problemsView({ problems, warnings }: Definitions, options: ViewOptions): Document {
  return [...problemItems(problems, "problem", options), ...warningNotes(warnings, options)];
}

export function definitionsView(value: Definitions, options: ViewOptions): Document {
  const { agents, problems, version, mainModel, neverLaunched } = value;
  const real = problemItems(problems, "problem", options);
  const { true: own, false: builtIn } = partition(agents, ({ file }) => file !== null);
  const assumed = `${version ? `Claude Code ${version}` : "the newest Claude Code"}${mainModel ? ` on ${modelName(mainModel)}` : ""}`;
  const faults = problemCountOf(value);
  const gaps = value.warnings.filter(({ lowersTotal }) => lowersTotal);
  const configWarnings = value.warnings.filter(({ lowersTotal }) => !lowersTotal);
  return [
    headline(`${countsSentence(own)} ${faults > 0 ? count(faults, "problem") : "No problems"}.`),
    note(`For ${assumed}, when the call names no model.`),
    ...typeTable("Definition", own, options),
    ...typeTable("Built-in", builtIn, options),
    note("Runs, cost and the median startup are from this project's logs."),
    ...warningNotes(gaps, options),
    ...paragraphs(neverLaunched && unusedSentence(neverLaunched)),
    ...section("Problems", [...real, ...warningNotes(configWarnings, options)]),
    ...section("Remarks", problemItems(problems, "remark", options)),
  ];
}
