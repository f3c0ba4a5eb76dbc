import { sortBy } from "../../base/lists.js";
import { allowedIn, type Doubt, excludedIn, isReadable } from "../../model/expectation.js";
import type { Finding, RungView } from "../../model/verdict-schema.js";
import type { Cause, Verdict } from "../../model/verdicts.js";
import { GUARD } from "../../verdict/ladder.js";
import { type Document, type Item, note, type ViewOptions } from "../document.js";
import {
  capitalised,
  count,
  located,
  modelName,
  modelNames,
  sentences,
  shortAgentId,
  shortList,
  usd,
  whole,
} from "../units.js";

/** Takes the names with commas between them. */
export function expectationText(names: string): string {
  const expected = names.split(",");
  const [allowed, excluded] = [allowedIn(expected), excludedIn(expected)].map((each) =>
    each.map(modelName).join(" or "),
  );
  return excluded ? `${allowed || "any model"} other than ${excluded}` : (allowed ?? "");
}

export function doubtSentence({ written, meant, isType }: Doubt): string {
  if (isType) return `Not guarding by "${written}" under expect, which is no agent type here. Did you mean ${meant}?`;
  if (meant) return `"${written}" under expect is read as ${meant}. Correct it.`;
  return isReadable(written)
    ? `"${written}" under expect is no model that subcost knows. If it is your gateway's, give it a price in subcost.config.json.`
    : `Not guarding by "${written}" under expect, which cannot be read as a model. Write it as haiku, "haiku or sonnet" or "not opus".`;
}

/** The user's own names and places, ready to go into a sentence. */
interface Terms {
  /** `model` or `effort` */
  field: string;
  name: string;
  /** Where the name is written. */
  where: string;
  key: string;
  culprit: { key: string; value: string; where: string } | null;
  verdict: Verdict;
  inWorkflow?: boolean;
  /** A definition on disk names it. */
  isDefined: boolean;
}

interface Wording {
  why(terms: Terms): string;
  fix?(terms: Terms): string;
}

const CAUSE_WORDS: Record<Cause, Wording> = {
  call: {
    why: ({ culprit }) => `The call asked for ${culprit?.value}, and a call beats the definition.`,
    fix: ({ field, inWorkflow }) =>
      `${inWorkflow ? `remove ${field}: from the agent() call of the workflow's script` : `tell Claude, in CLAUDE.md, to pass no ${field} to this agent`}.`,
  },
  hook: {
    why: ({ culprit }) => `A PreToolUse hook changed the launch to ${culprit?.value}.`,
    fix: () => "change that hook. If it was meant, use `subcost check --allow hook`.",
  },
  "env-first": {
    why: ({ culprit }) => `${culprit?.key}=${culprit?.value} ranks first in this build.`,
    fix: ({ culprit }) => `remove ${culprit?.key} from ${culprit?.where}.`,
  },
  forced: {
    why: () => "CLAUDE_CODE_SUBAGENT_MODEL_FORCE is on, and beats every name.",
    fix: ({ culprit }) => `remove CLAUDE_CODE_SUBAGENT_MODEL_FORCE (see ${culprit?.where}).`,
  },
  "served-other": {
    why: () => "Claude Code asked for the right model, and another answered.",
    fix: () => "check how your gateway routes this model.",
  },
  switched: {
    why: ({ field }) =>
      field === "model"
        ? "It began on the right model and changed, as after an overload or a resume."
        : "It began on the right level and changed, as after a resume or a change of model.",
    fix: () => "launch a new agent in place of resuming one, and check --fallback-model.",
  },
  refusal: {
    why: () => "The model declined the task, and the work went to a fallback.",
    fix: () => "reword the task, or name the fallback's model from the start.",
  },
  "inline-skill": {
    why: () => "Claude Code logged the skill's model and did not apply it, as when Claude loads the skill.",
    fix: () => 'type the skill\'s name yourself, or add "context: fork" to its front matter.',
  },
  fork: {
    why: () => "A fork always runs on its parent's model.",
    fix: ({ name }) => `launch a type such as general-purpose on ${name}, and not a fork.`,
  },
  opusplan: {
    why: () => "With the main model opusplan, this build moves every agent to Opus in plan mode.",
    fix: () => "update Claude Code to 2.1.330 or later, or choose another main model.",
  },
  "not-allowed": {
    why: ({ name, culprit }) => `${culprit?.key} rules ${name} out.`,
    fix: ({ name, culprit }) => `allow "${name}" under ${culprit?.key} in ${culprit?.where}.`,
  },
  "ignored-field": {
    why: ({ key }) => `Claude Code ignores the field "${key}".`,
    fix: ({ field, name, where }) => `write "${field}: ${name}" in ${where}.`,
  },
  "ignored-settings": {
    why: () => "Claude Code drops a whole settings file for one comment, stray comma or value of the wrong type.",
    fix: ({ culprit }) => `correct ${culprit?.where}.`,
  },
  capped: {
    why: ({ culprit }) =>
      culprit
        ? `${culprit.key} in ${culprit.where} caps it.`
        : "The model lacks that level, or your organisation caps it.",
    fix: () => "name the level that ran, or a model that has the higher one.",
  },
  unexplained: {
    why: ({ culprit }) => {
      if (!culprit) return "No rule or file accounts for it.";
      return culprit.key
        ? `${culprit.key}, now set in ${culprit.where}, would account for it.`
        : `${culprit.where} cannot be read, and may account for it.`;
    },
    fix: ({ field, verdict, isDefined }) => {
      const variable = verdict === "unknown" ? " or ANTHROPIC_DEFAULT_*_MODEL" : "_FORCE";
      return sentences(
        isDefined &&
          "see whether claude ran with --agents or --setting-sources, which can set that definition aside. Else",
        field === "effort"
          ? "look for CLAUDE_CODE_EFFORT_LEVEL in the shell that starts Claude Code."
          : `look for CLAUDE_CODE_SUBAGENT_MODEL${variable} in the shell that starts Claude Code, at its --settings flag, and at your organisation's model allow-list.`,
      );
    },
  },
  "config-changed": {
    why: ({ culprit }) => `${culprit?.where} was modified after the session began, so it proves nothing.`,
    fix: () => "pass --trust-config if these are the files that the run used.",
  },
  "no-definition": {
    why: ({ culprit }) =>
      culprit
        ? `Its definition may be ${culprit.where}, which has changed or cannot be read.`
        : "The definition or skill that it ran under was not found: it came from --agents or a plugin, has changed, or is on another machine.",
    fix: ({ culprit }) =>
      culprit ? "`subcost agents` says what is wrong with it." : "pass --project or --config-dir, or use --expect.",
  },
  "no-parent": { why: () => "The transcript with the call and the parent's model is gone." },
  "no-call": { why: () => "No meta file or call says what these were launched as." },
  "no-requests": { why: () => "The log holds no reply." },
};

/** Where a rung is written, in a few words. */
export function placeOf({ source, key, location }: RungView, options: ViewOptions, atLaunch = false): string {
  if (source === "hook") return key === GUARD ? "subcost's guard" : "a hook";
  if (source === "call") return key === "expect" ? "your expectation" : `the ${key ?? "call"}`;
  if (location) return located(location, options);
  if (source === "env") return atLaunch ? "the shell that started Claude Code" : "this shell";
  return source === "parent" ? "the parent's model" : "Claude Code's default";
}

function termsOf(finding: Finding, options: ViewOptions): Terms {
  const { subject, named, culprit, verdict, recordedAtLaunch, inWorkflow } = finding;
  return {
    field: subject === "effort" ? "effort" : "model",
    name: expectationText(named?.value ?? ""),
    where: named ? placeOf(named, options, recordedAtLaunch) : "",
    key: named?.key ?? "",
    culprit: culprit && {
      key: culprit.key ?? "",
      value: modelName(culprit.value ?? ""),
      where: placeOf(culprit, options, recordedAtLaunch),
    },
    verdict,
    inWorkflow,
    isDefined: named?.source === "definition",
  };
}

function whatRan(finding: Finding, { name, where, field }: Terms): string {
  const { subject, verdict, cause, named, meant, ran, extraCost } = finding;
  if (ran.length === 0) return "could not be judged";
  const launched = verdict === "unknown" ? "likely launched" : "launched";
  const did = cause === "no-requests" ? `${launched} on` : field === "effort" ? "ran at effort" : "ran on";
  const what = `${did} ${modelNames(ran)}`;
  if (!named?.value || (subject === "model" && verdict === "default")) return what;
  const asked = `${name}${meant ? `, so ${modelName(meant)}` : ""}`;
  const place = cause === "ignored-field" ? "" : ` (${where})`;
  const against =
    subject === "policy"
      ? `and you expect ${asked}`
      : `${verdict === "unknown" && named.source !== "parent" ? "and may have named" : "not"} ${asked}${place}`;
  const extraUsd = extraCost?.usd ?? 0;
  const extra = Math.abs(extraUsd) > 1e-9 ? `: about ${usd(Math.abs(extraUsd))} ${extraUsd > 0 ? "more" : "less"}` : "";
  return `${what}, ${against}${extra}`;
}

function wordingOf({ subject, named, cause, culprit, inWorkflow, writtenAs, type }: Finding): Wording {
  if (writtenAs) return { why: () => `The rule is written for "${writtenAs}".`, fix: () => `write ${type} there.` };
  if (cause && (subject !== "policy" || cause === "no-call")) return CAUSE_WORDS[cause];
  const isNamed =
    subject === "policy" && culprit !== null && culprit.source !== "parent" && culprit.source !== "built-in";
  if (isNamed && named?.value?.split(",").includes(culprit.value ?? ""))
    return { why: () => "It was named, and did not apply." };
  const inDefinition = isNamed ? "there" : "in the agent's definition or in the call";
  const place = inWorkflow ? "in the agent() call of the workflow's script" : inDefinition;
  return {
    why: (terms) =>
      isNamed
        ? `${terms.culprit?.value} is named in ${terms.culprit?.where}.`
        : "Nothing that subcost can see names a model.",
    fix: ({ name }) => `name ${subject === "policy" ? name : "a model"} ${place}.`,
  };
}

const MOST_SOURCES = 5;

function whoseText({ sources = [], agentIds }: Finding): string {
  const names = sortBy(sources, ({ agents, source }) => [-agents, source]).map(({ source, agents }) =>
    agents === agentIds.length ? source : `${source} (${whole(agents)})`,
  );
  return names.length > 0 ? ` from ${shortList(names, MOST_SOURCES)}` : "";
}

export function findingItem(finding: Finding, options: ViewOptions): Item {
  const { verdict, cause, type, agentIds } = finding;
  const terms = termsOf(finding, options);
  const wording = wordingOf(finding);
  const agents = agentIds.length === 1 && type ? type : count(agentIds.length, type ? `${type} agent` : "agent");
  const who =
    finding.subject === "skill" ? `${finding.skill ? `The skill ${finding.skill}` : "A skill"} in ${type}` : agents;
  // A page links to them by their tasks.
  const ids = options.listsAll && !options.isPage ? ` (${shortList(agentIds.map(shortAgentId))})` : "";
  const why = wording.why(terms);
  const fix = wording.fix?.(terms);
  const recorded = options.listsAll && finding.recordedAtLaunch && "Judged by what the hook recorded at the launch.";
  return {
    kind: "item",
    title: `${who}${ids}${whoseText(finding)} ${whatRan(finding, terms)}.`,
    mark: verdict === "unknown" ? "?" : "!",
    tone: verdict === "unknown" ? "warn" : "bad",
    lines: [sentences(cause ? `${why.slice(0, -1)} (${cause}).` : why, fix && capitalised(fix), recorded)],
  };
}

/** The first so many, unless all are asked for. */
export function findingItems(findings: readonly Finding[], most: number, options: ViewOptions): Document {
  const shown = options.listsAll ? findings : findings.slice(0, most);
  const hidden = findings.length - shown.length;
  const more = hidden > 0 ? [note(`--all lists ${count(hidden, "more finding")}.`)] : [];
  return [...shown.map((finding) => findingItem(finding, options)), ...more];
}
